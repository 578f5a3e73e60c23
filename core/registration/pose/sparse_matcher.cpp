#include "core/registration/pose/sparse_matcher.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/blocks/block_matching.h"
#include "core/registration/prepare/descriptor_stages.h"

namespace volmatch {
namespace {

constexpr int kBlockSide = 5;
constexpr int kMostBlocks = 400;

/// Along a long axis the blocks inside find the shift. Along a short one, their matches may all lie outside.
Int3 border_for(Int3 cells, Int3 search) {
  const auto border = [](int side, int window) { return side < window ? window / 2 : 0; };
  return {border(cells.x, search.x), border(cells.y, search.y), border(cells.z, search.z)};
}

int level_of_cells(const ImagePair& pair) {
  int level = 0;
  while (pair.fixed.grid(level + 1).voxels() >= pair.tuning.pose_cells || greatest(pair.fixed.size(level)) > 96)
    ++level;
  return level;
}

}  // namespace

SparseMatcher::SparseMatcher(const ImagePair& pair, int radius) : SparseMatcher(pair, radius, level_of_cells(pair)) {}

SparseMatcher::SparseMatcher(const ImagePair& pair, int radius, int level)
    : pair_(pair),
      cells_(pair.fixed.grid(level)),
      pooling_(lesser(level, 1)),
      image_level_(level - pooling_),
      windows_{lesser(Int3::all(kBlockSide), cells_.size),
               searchable(Int3::all(2 * radius + 1), pair.fixed.grid(0).size)},
      border_(border_for(cells_.size, windows_.search)),
      candidates_(windows_.search),
      ranks_(Image<std::uint32_t>::uploaded(pair.device(), candidates_.ranks)),
      fixed_(pair.fixed.describe(pair.fixed.read(image_level_), image_level_, pooling_)),
      fixed_voxels_(make_image<InterleaveDescriptors, ByteVoxel>(pair.device(), cells_.size + border_ * 2, 1, fixed_,
                                                                 border_, fixed_)) {
  choose_blocks();
}

double SparseMatcher::cell_size() const { return least(cells_.spacing()); }

void SparseMatcher::choose_blocks() {
  const Floats differences = smooth(compare_descriptors(fixed_, fixed_, 1), 1);
  std::vector<float> values(cells_.voxels());
  pair_.device().download(values.data(), differences.view().plane(1).data, values.size() * sizeof(float));
  const FloatsIn texture{values.data(), cells_.size};
  const float faint = pair_.tuning.faint_texture * std::ranges::max(values);
  Int3 low = cells_.size, high;
  for (int row = 0; row < cells_.size.y * cells_.size.z; ++row) {
    Int3 first{0, row % cells_.size.y, row / cells_.size.y}, last{cells_.size.x - 1, first.y, first.z};
    while (first.x <= last.x && texture(first) < faint) ++first.x;
    if (first.x > last.x) continue;
    while (texture(last) < faint) --last.x;
    low = lesser(low, first);
    high = greater(high, last);
  }
  // Blocks stay inside the volume, where they can.
  const Int3 first_inside = windows_.patch / 2, last_inside = cells_.size - 1 - (windows_.patch - 1) / 2;
  low = lesser(greater(low, first_inside), last_inside);
  high = greater(lesser(high, last_inside), low);
  const Int3 span = high - low;
  while (count(span / nodes_.step + 1) > kMostBlocks) ++nodes_.step;
  nodes_.size = span / nodes_.step + 1;
  nodes_.first = low + (span + 1 - nodes_.span()) / 2;
  for (int node = 0; node < count(nodes_.size); ++node) {
    if (texture(nodes_.voxel(voxel_at(node, nodes_.size))) > faint) textured_nodes_.push_back(node);
  }
}

Descriptors SparseMatcher::describe_moving(const Affine& pose, Int3 border) const {
  const Box box{-border, pair_.fixed.size(image_level_) + border * 2};
  PairTile tile(pair_, image_level_, {box, box}, box, {{}, pair_.moving.size(image_level_)});
  tile.linear = pose;
  return pair_.moving.describe(tile.warp(), image_level_, pooling_);
}

Image<ByteVoxel> SparseMatcher::moving_voxels(const Affine& pose) const {
  const Descriptors moving = describe_moving(pose, border_ * (1 << pooling_));
  return make_image<InterleaveDescriptors, ByteVoxel>(pair_.device(), moving.size(), 1, moving, Int3{}, fixed_);
}

std::vector<Int3> SparseMatcher::search(const Image<ByteVoxel>& moving) const {
  const Image<SearchKey> keys(pair_.device(), nodes_.size);
  pair_.device().search({.size = fixed_voxels_.size(),
                         .fixed_bytes = fixed_voxels_.data(),
                         .moving_bytes = moving.data(),
                         .windows = windows_,
                         .nodes = {nodes_.first + border_, nodes_.size, nodes_.step},
                         .ranks = ranks_.data(),
                         .keys = keys.data()});
  const std::vector<SearchKey> found = keys.download();
  std::vector<Int3> shifts(textured_nodes_.size());
  std::ranges::transform(textured_nodes_, shifts.begin(),
                         [&](int node) { return candidates_.by_rank[rank_of(found[node])]; });
  return shifts;
}

std::vector<PointMatch> SparseMatcher::match(const Affine& pose) const {
  std::vector<PointMatch> matches;
  for (const Int3 shift : search(moving_voxels(pose))) {
    const Int3 cell = nodes_.voxel(voxel_at(textured_nodes_[matches.size()], nodes_.size));
    matches.push_back(
        {cells_.physical_from_index(cell.as<double>()), cells_.physical_from_index((cell + shift).as<double>())});
  }
  return matches;
}

}  // namespace volmatch
