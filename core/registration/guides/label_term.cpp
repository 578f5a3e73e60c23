#include "core/registration/guides/label_term.h"

#include "core/compute/filters.h"
#include "core/geometry/reach.h"
#include "core/registration/guides/label_stages.h"

namespace volmatch {
namespace {

constexpr PassShape kLabelPass{.halo = 2, .granule = 2, .bytes_per_voxel = 36, .slack = 1};

/// The numbers for the structures of one map. Those that the other lacks get 0, like the background.
std::vector<std::uint32_t> numbers_with_codes(const LabelPair& labels, bool of_fixed) {
  static_assert(LabelMap::kNumberBits + kLabelCodeBits <= 32);
  std::vector<std::uint32_t> numbers((of_fixed ? labels.fixed : labels.moving).structures().size());
  std::uint32_t number = 0;
  for (const auto& [in_fixed, in_moving] : labels.shared) {
    ++number;
    // The generator of a BCH code: the codes of the first 31 numbers differ in four bits or more.
    constexpr std::uint32_t kGenerator = 0x537;
    std::uint32_t code = 0;
    for (int bit = 0; bit < kLabelCodeBits; ++bit) code ^= (number >> bit & 1) * kGenerator << bit;
    numbers[of_fixed ? in_fixed : in_moving] = number << kLabelCodeBits | (code & ((1 << kLabelCodeBits) - 1));
  }
  return numbers;
}

/// The labels under the voxels of `image` that a tile can reach, on the device.
class TileLabels {
 public:
  TileLabels(const LabelImage& labels, const PairTile& tile, const Pyramid& image, const Box& reached)
      : labels_(labels.grid), image_(image.grid(tile.level())), voxels_(tile.pair().fixed.grid(tile.level())) {
    const Tiler& tiler = tile.pair().tiler();
    stride_ = greater((Double3::all(least(image_.spacing())) / labels_.spacing() + 0.5).as<int>(), Int3::all(1));
    const Box box = tiler.stores_on_device() ? Box{{}, labels_.size}
                                             : reached_box(image_.cropped(reached.grown(Int3::all(2), image_.size)),
                                                           std::identity(), labels_, stride_ * 2);
    numbers_ = tiler.fetch(labels.numbers, box);
    first_ = box.first;
  }

  /// For a side that `linear` and this share of the field lead to.
  LabelSide side(const Affine& linear, float share) const {
    const Affine place = linear * voxels_.physical_from_index;
    return {{numbers_, first_, (labels_.index_from_physical() * place).as<float>()},
            (image_.index_from_physical() * place).as<float>(),
            image_.size.as<float>(),
            stride_,
            2 * share};
  }

 private:
  Grid labels_, image_, voxels_;
  Int3 stride_, first_;
  Image<std::uint32_t> numbers_;
};

bool is_cut_by_faces(const Structure& structure, const Grid& labels, const Grid& volume) {
  const Box around{structure.box.first - 1, structure.box.size + 2};
  for (int axis = 0; axis < 3; ++axis) {
    for (const int end : {around.first[axis], around.end()[axis] - 1}) {
      Double3 beside = labels.index_from_physical()(structure.centre);
      beside[axis] = end;
      if (labels.size[axis] > 1 && !volume.covers(labels.physical_from_index(beside))) return true;
    }
  }
  return false;
}

}  // namespace

LabelTerm::LabelTerm(const ImagePair& pair, const LabelPair& labels)
    : structures_(labels.shared.size()),
      fixed_(labels.fixed.load(pair.fixed.grid(0), numbers_with_codes(labels, true), pair.tiler().store())),
      moving_(labels.moving.load(pair.moving.grid(0), numbers_with_codes(labels, false), pair.tiler().store())) {}

Term::AddTo LabelTerm::on(PairTile& tile, const Stiffness& /*stiffness*/) const {
  const ImagePair& pair = tile.pair();
  const auto fixed = std::make_shared<TileLabels>(fixed_, tile, pair.fixed, tile.fixed_box());
  const auto moving = std::make_shared<TileLabels>(moving_, tile, pair.moving, tile.moving_box());
  return [&tile, &pair, fixed, moving](Floats& equations) {
    if (!equations) equations = Floats::zeros(pair.device(), halved(tile.box.size), NormalEquations::kChannels);
    const float share = tile.frame == Frame::kMidway ? 0.5F : 1;
    pair.device().run(equations.size(),
                      AddLabelEquations{fixed->side({}, share - 1), moving->side(tile.linear, share), tile.box.first,
                                        tile.nodes, pair.tuning.label_weight, equations},
                      8);
  };
}

std::optional<DescribedPair> LabelTerm::describe(const ImagePair& pair, const Deformation& deformation,
                                                 int level) const {
  DescribedPair described{{}, {}, pair.tuning.label_block_weight};
  TilePass(pair, level, kLabelPass, deformation).run(deformation, [&](PairTile& tile) {
    const auto keep = [&](Descriptors& whole, const LabelSide& side, FloatsIn field) {
      pair.tiler().keep_core(whole, pair.fixed.size(level),
                             make_image<DescribeLabels, std::uint32_t>(pair.device(), tile.box.size, kDescriptorWords,
                                                                       side, tile.box.first, field),
                             tile);
    };
    keep(described.fixed, TileLabels(fixed_, tile, pair.fixed, tile.fixed_box()).side({}, 0), {});
    keep(described.moving, TileLabels(moving_, tile, pair.moving, tile.moving_box()).side(tile.linear, 1), tile.nodes);
  });
  return described;
}

std::vector<double> LabelTerm::overlaps(const ImagePair& pair, const Deformation& deformation) const {
  constexpr int kFewestVoxels = 8;
  const int level = pair.fixed.first_level_within(pair.tuning.most_texture_voxels);
  Image<std::uint32_t> partners;
  // The stage takes a node for every two voxels, and the detail step may have left one for each.
  const Field& field = deformation.field;
  const Deformation coarse{deformation.linear, field.nodes ? field.on_level(level + 1, pair.fixed) : Field{},
                           deformation.frame};
  TilePass(pair, level, kLabelPass, coarse).run(coarse, [&](PairTile& tile) {
    const TileLabels fixed(fixed_, tile, pair.fixed, tile.fixed_box()),
        moving(moving_, tile, pair.moving, tile.moving_box());
    pair.tiler().keep_core(
        partners, pair.fixed.size(level),
        make_image<FindPartners, std::uint32_t>(pair.device(), tile.box.size, 1, fixed.side({}, 0),
                                                moving.side(tile.linear, 1), tile.box.first, tile.nodes),
        tile);
  });
  std::vector<std::int64_t> counts(2 * structures_ + 2);
  for (const std::uint32_t outcome : partners.download()) ++counts[outcome];
  std::vector<double> shares(structures_);
  for (std::size_t index = 0; index < structures_; ++index) {
    const std::int64_t met = counts[2 * index + 3], all = counts[2 * index + 2] + met;
    shares[index] = all >= kFewestVoxels ? double(met) / double(all) : kMissing;
  }
  return shares;
}

std::vector<PointMatch> shared_centres(const LabelPair& labels, const Grid& fixed, const Grid& moving) {
  std::vector<PointMatch> centres;
  for (const auto& [in_fixed, in_moving] : labels.shared) {
    const Structure &first = labels.fixed.structures()[in_fixed], &second = labels.moving.structures()[in_moving];
    if (!is_cut_by_faces(first, labels.fixed.grid(), fixed) && !is_cut_by_faces(second, labels.moving.grid(), moving))
      centres.push_back({first.centre, second.centre});
  }
  return centres;
}

}  // namespace volmatch
