#include "core/registration/guides/bodies.h"

#include <tbb/parallel_for_each.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

#include "core/compute/filters.h"
#include "core/registration/guides/body_stages.h"
#include "core/registration/motion/rigid_maps.h"

namespace volmatch {
namespace {

/// A larger body is sampled on a lattice, since six parameters gain nothing from more.
constexpr double kEnoughBodyVoxels = 16384;
/// The lattice also widens for a label that is strewn over a box with this many times its own voxels.
constexpr double kMostBoxOverBody = 256;
/// The places of a BodyPart, which one GPU thread takes.
constexpr int kPlacesInPart = 128;

/// The totals of one body.
template <class Sums>
auto as_matrix(const double* entries) {
  Eigen::Matrix<double, Sums::kValues, Sums::kValues> total;
  for (int row = 0; row < Sums::kValues; ++row) {
    for (int column = 0; column <= row; ++column) total(row, column) = total(column, row) = *entries++;
  }
  return total;
}

/// One body on its way to its place.
class BodyFit {
 public:
  /// Appends this body's parts to `parts`.
  BodyFit(std::size_t index, const LabelMap& map, const Grid& grid, std::vector<BodyPart>& parts)
      : index_(index), grid_(grid), centre_(map.structures()[index].centre) {
    const Structure& structure = map.structures()[index];
    const Box box = box_around(structure, map, grid);
    const double voxels = double(structure.voxels) * std::abs(map.grid().index_in(grid).linear.determinant());
    const int stride = greater(1, int(std::cbrt(greater(lesser(voxels, double(count(box.size))) / kEnoughBodyVoxels,
                                                        double(count(box.size)) / (kMostBoxOverBody * (voxels + 8))))));
    const Int3 lattice = divide_up(box.size, Int3::all(stride));
    const int rows = greater(1, kPlacesInPart / greater(lattice.x, 1));
    const Float3 centre = grid.index_from_physical()(centre_).as<float>();
    for (Int3 at; at.z < lattice.z; ++at.z) {
      for (at.y = 0; at.y < lattice.y; at.y += rows)
        parts.push_back({owner(), box.first + at * stride, lattice.x, lesser(rows, lattice.y - at.y), stride, centre});
    }
  }

  std::size_t index() const { return index_; }
  std::uint32_t owner() const { return std::uint32_t(index_ + 1); }
  bool is_moving() const { return is_moving_; }
  const BodyMotion& motion() const { return motion_; }
  /// From a place about the centre, in voxels, to space in the moving volume.
  Affine from_arm() const { return trial_ * Affine{grid_.physical_from_index.linear, centre_}; }

  /// Starts from the rigid map that is nearest to `linear` after the field.
  void start(const double* totals, const Affine& linear) {
    const auto sums = as_matrix<FieldSums>(totals);
    const double voxels = sums(0, 0);
    if (voxels == 0) return;
    const auto mean = [&](int first, int other) {
      return Double3{sums(first, other), sums(first + 1, other), sums(first + 2, other)} / voxels;
    };
    const auto covariance_with_arm = [&](int first) {
      return Mat3<double>{mean(first, 1), mean(first, 2), mean(first, 3)} -
             Mat3<double>::outer(mean(first, 0), mean(1, 0));
    };
    const Mat3<double>& physical = grid_.physical_from_index.linear;
    // A voxel has an extent of its own, which keeps a flat or tiny body turned as the pose is.
    spread_ = covariance_with_arm(1) + Mat3<double>{} * (1.0 / 12);
    const Mat3<double> turn =
        nearest_rotation(linear.linear * physical * (spread_ + covariance_with_arm(4)) * physical.transposed());
    const Double3 middle = centre_ + physical * mean(1, 0);
    motion_.map = trial_ = {turn, linear(middle + physical * mean(4, 0)) - turn * middle};
    is_moving_ = true;
  }

  /// One Gauss-Newton step on the squared differences of the grey values, with a gain and an offset.
  void follow(const double* totals, const Tuning& tuning) {
    constexpr int kOne = 6, kMoving = 7, kFixed = 8;
    const auto sums = as_matrix<GreySums>(totals);
    const auto centred = [&](int a, int b) { return sums(a, b) - sums(a, kOne) * sums(b, kOne) / sums(kOne, kOne); };
    const double correlation =
        std::abs(centred(kMoving, kFixed)) / std::sqrt(centred(kMoving, kMoving) * centred(kFixed, kFixed));
    is_moving_ = false;
    if (!std::isfinite(correlation)) return;
    if (!motion_.similarity ||
        (correlation > *motion_.similarity - kCorrelationNoise && correlation > tuning.least_body_correlation))
      motion_ = {trial_, lesser(correlation, 1.0)};

    // What the grey values leave open, as the turn of a ball, stays within about a voxel of where the field has it.
    const double noise = centred(kFixed, kFixed) * (1 - squared(correlation)) / sums(kOne, kOne) + 1e-12;
    Eigen::Matrix<double, 8, 8> normal = sums.topLeftCorner<8, 8>();
    Eigen::Matrix<double, 8, 1> force = sums.col(kFixed).head<8>();
    for (int axis = 0; axis < 3; ++axis) {
      const double of_shift = kPriorVoxels * noise, of_turn = of_shift * (spread_.trace() - spread_[axis][axis]);
      normal(axis, axis) += of_shift, force(axis) -= of_shift * shifted_[axis];
      normal(3 + axis, 3 + axis) += of_turn, force(3 + axis) -= of_turn * turned_[axis];
    }
    const Eigen::Matrix<double, 8, 1> step = normal.ldlt().solve(force);
    Double3 shift{step(0), step(1), step(2)}, turn{step(3), step(4), step(5)};
    const double move = length(shift) + length(turn) * std::sqrt(spread_.trace());
    if (!(move > tuning.converged_body_move)) return;
    // The linearisation holds for about a voxel.
    shift = shift / greater(move, 1.0), turn = turn / greater(move, 1.0);
    shifted_ += shift, turned_ += turn;
    const Mat3<double>& physical = grid_.physical_from_index.linear;
    const double handedness = physical.determinant() < 0 ? -1 : 1;
    trial_ =
        trial_ * Affine{{}, physical * shift} * rotation_about(centre_, physical * turn * handedness, length(turn));
    is_moving_ = true;
  }

 private:
  /// Interpolation alone changes a correlation by about this.
  static constexpr double kCorrelationNoise = 0.005;
  /// The field's place weighs as much as so many independent residuals would, since those of neighbours are alike.
  static constexpr double kPriorVoxels = 8;

  std::size_t index_;
  const Grid& grid_;
  Double3 centre_;
  /// The covariance of its voxels' places.
  Mat3<double> spread_;
  Affine trial_;
  /// The steps so far, in voxels and radians.
  Double3 shifted_, turned_;
  BodyMotion motion_;
  bool is_moving_ = false;
};

/// The parts of some bodies, on an executor. There may be none.
struct BodyParts {
  Image<BodyPart> parts;
  /// See AddUpParts.
  Image<int> starts;

  /// Keeps only those that hold a voxel of their body, since the box around a rib is mostly empty.
  BodyParts(const Image<std::uint32_t>& owners, const std::vector<BodyPart>& listed, std::span<const BodyFit> fits) {
    if (listed.empty()) return;
    Executor& executor = owners.executor();
    const auto all = Image<BodyPart>::uploaded(executor, listed);
    const std::vector<int> voxels =
        make_image<CountBodyVoxels, int>(executor, all.size(), 1, owners, all.data()).download();
    std::vector<BodyPart> kept;
    std::vector<int> firsts{0};
    std::size_t next = 0;
    for (const BodyFit& fit : fits) {
      for (; next < listed.size() && listed[next].owner == fit.owner(); ++next) {
        if (voxels[next] > 0) kept.push_back(listed[next]);
      }
      firsts.push_back(int(kept.size()));
    }
    if (!kept.empty())
      parts = Image<BodyPart>::uploaded(executor, kept), starts = Image<int>::uploaded(executor, firsts);
  }

  /// The entries of `Sums` for each body in turn.
  template <class Stage, class Sums, class... Members>
  std::vector<double> totals(const Image<std::uint32_t>& owners, const Members&... members) const {
    Executor& executor = parts.executor();
    const Image<Sums> sums(executor, parts.size());
    executor.run(parts.size(), Stage{owners, parts.data(), members..., sums}, kPlacesInPart / 4.0);
    const Image<double> added(executor, {Sums::kEntries, starts.size().x - 1, 1});
    executor.run(added.size(), AddUpParts{sums.data()->sums, Sums::kEntries, starts.data(), added.data()},
                 1 + parts.size().x / 100.0 / added.size().y);
    return added.download();
  }
};

}  // namespace

Box box_around(const Structure& structure, const LabelMap& map, const Grid& grid) {
  const Affine voxel_from_label = map.grid().index_in(grid);
  const Double3 size = structure.box.size.as<double>();
  const Double3 middle = voxel_from_label(structure.box.first.as<double>() + (size - 1) / 2);
  const Double3 half = turned_size(voxel_from_label.linear, size / 2) + 1.0;
  const Int3 first = nearest_inside(middle - half + 1.0, grid.size + 1).as<int>();
  const Int3 sides = nearest_inside(middle + half + 1.0, grid.size + 1).as<int>() - first;
  return least(sides) > 0 ? Box{first, sides} : Box{};
}

Bodies::Bodies(const ImagePair& pair, const LabelMap& map) : pair_(pair), map_(map) {
  Executor& store = pair.tiler().store();
  const Grid grid = pair.fixed.grid(0);
  std::vector<std::uint32_t> numbers(map.structures().size());
  std::iota(numbers.begin(), numbers.end(), 1);
  const LabelImage labels = map.load(grid, numbers, store);
  owners_ = make_image<AddRims, std::uint32_t>(
      store, grid.size, 1,
      make_image<SampleOwners, std::uint32_t>(store, grid.size, 1,
                                              LabelView{labels.numbers, {}, grid.index_in(labels.grid).as<float>()}));
}

void Bodies::place(const Deformation& deformation, std::span<const std::size_t> indices,
                   std::span<BodyMotion> motions) const {
  Executor& store = owners_.executor();
  const Grid grid = pair_.fixed.grid(0);
  std::vector<BodyPart> listed;
  std::vector<BodyFit> fits;
  for (const std::size_t index : indices) fits.emplace_back(index, map_, grid, listed);
  const BodyParts parts(owners_, listed, fits);
  if (!parts.parts) return;
  const Field field = deformation.field.on_level(deformation.field.level, pair_.fixed);
  const auto of_field = parts.totals<SumField, FieldSums>(owners_, field.nodes, float(1 << field.level));
  tbb::parallel_for_each(fits, [&](BodyFit& fit) {
    fit.start(&of_field[(&fit - fits.data()) * FieldSums::kEntries], deformation.linear);
  });

  const Floats fixed = pair_.fixed.whole(0), moving = pair_.moving.whole(0);
  const Affine moving_from_physical = pair_.moving.grid(0).index_from_physical();
  std::vector<AffineMap<float>> maps(motions.size() + 1);
  for (int round = 0; round < pair_.tuning.body_iterations && std::ranges::any_of(fits, &BodyFit::is_moving); ++round) {
    for (const BodyFit& fit : fits)
      maps[fit.owner()] =
          fit.is_moving() ? (moving_from_physical * fit.from_arm()).as<float>() : AffineMap<float>{{{}, {}, {}}};
    const auto table = Image<AffineMap<float>>::uploaded(store, maps);
    const auto of_greys = parts.totals<SumGreyValues, GreySums>(owners_, table.data(), fixed, moving);
    tbb::parallel_for_each(fits, [&](BodyFit& fit) {
      if (fit.is_moving()) fit.follow(&of_greys[(&fit - fits.data()) * GreySums::kEntries], pair_.tuning);
    });
  }
  for (const BodyFit& fit : fits) {
    if (fit.motion().map) motions[fit.index()] = fit.motion();
  }
}

void Bodies::impose(std::span<const BodyMotion> motions, Deformation& deformation) const {
  Executor& store = owners_.executor();
  Field& field = deformation.field;
  field = field.on_level(lesser(field.level, 1), pair_.fixed);
  const Grid grid = pair_.fixed.grid(field.level);
  const Affine back = grid.index_from_physical() * deformation.linear.inverse();
  std::vector<AffineMap<float>> maps(motions.size() + 1, {{}, Float3::all(kMissing)});
  for (std::size_t index = 0; index < motions.size(); ++index) {
    if (!motions[index].map) continue;
    const Affine in_nodes = back * *motions[index].map * grid.physical_from_index;
    maps[index + 1] = Affine{in_nodes.linear - Mat3<double>{}, in_nodes.offset}.as<float>();
  }
  const auto table = Image<AffineMap<float>>::uploaded(store, maps);
  const Floats corrections =
      make_image<MeasureBodyCorrections>(store, grid.size, 4, owners_, table.data(), field.nodes, 1 << field.level);
  field.nodes = make_image<CorrectForBodies>(store, grid.size, 3, field.nodes, corrections,
                                             smooth(corrections, pair_.tuning.body_blending));
}

}  // namespace volmatch
