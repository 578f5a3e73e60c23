#include "core/registration/prepare/scan.h"

#include <algorithm>
#include <cstring>

#include "core/compute/filters.h"
#include "core/geometry/tiling.h"
#include "core/value_statistics.h"

namespace volmatch {
namespace {

/// Scanners fill what lies outside their view with one value far from all others. Takes it out of the sample. If it
/// fills much of the volume it is a background, whose outline is worth matching, and is not returned.
double take_padding(std::vector<double>& sample) {
  for (const double extreme : {sample.front(), sample.back()}) {
    std::vector<double> rest = sample;
    if (std::erase(rest, extreme) < 8) continue;
    // A volume of a few levels, such as a segmentation, has gaps everywhere.
    std::vector<double> levels = rest;
    if (std::unique(levels.begin(), levels.end()) - levels.begin() < 32) continue;
    const ValueRange usual = usual_range(rest);
    if (std::max(rest.front() - extreme, extreme - rest.back()) < 0.4 * (usual.high - usual.low)) continue;
    const bool is_background = 5 * rest.size() < 3 * sample.size();
    sample = rest;
    return is_background ? kMissing : extreme;
  }
  return kMissing;
}

}  // namespace

Sampling Sampling::choose(const Grid& grid, double spacing) {
  Sampling sampling;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] == 1) continue;
    const double ratio = grid.spacing()[axis] / spacing;
    // The odd thousandths keep round ratios, such as 1.25, away from the steps.
    sampling.shrink[axis] = clamped(int(1 / ratio + 0.201), 1, grid.size[axis]);
    sampling.parts[axis] = clamped(int(ratio + 0.151), 1, 4);
  }
  return sampling;
}

double finest_spacing(const Grid& grid) {
  double finest = greatest(grid.spacing());
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] > 1) finest = std::min(finest, grid.spacing()[axis]);
  }
  return finest;
}

Scan::Scan(const Volume& volume, const Volume* mask) : volume_(volume), mask_(mask) {
  if (mask != nullptr) mask_from_voxel_ = volume.grid.index_in(mask->grid);
  choose_intensity_map();
}

bool Scan::is_in_mask(Int3 voxel) const {
  if (mask_ == nullptr) return true;
  const Double3 position = mask_from_voxel_(voxel.as<double>()) + 0.5;
  if (least(position) < 0 || least(mask_->grid.size.as<double>() - position) <= 0) return false;
  return mask_->visit(
      [&](auto values) { return std::abs(double(values[offset_of(position.as<int>(), mask_->grid.size)])) > 0; });
}

void Scan::choose_intensity_map() {
  std::vector<double> sample = sorted_sample(volume_, [this](Int3 voxel) { return is_in_mask(voxel); });
  blank_ = sample.empty();
  if (blank_) return;
  map_.padding = take_padding(sample);
  ValueRange range = usual_range(sample);
  if (range.low == range.high) range = value_range(volume_);
  blank_ = range.low == range.high;
  if (blank_) return;
  map_.centre = sample[sample.size() / 2];
  map_.scale = 1 / (range.high - range.low);
  // As far again as the usual range keeps bone and vessels, and tames metal and hot pixels.
  map_.low = float((range.low - map_.centre) * map_.scale - 1);
  map_.high = float((range.high - map_.centre) * map_.scale + 1);
}

void Scan::import_slab(const Box& voxels, Int3 shrink, Executor& executor, FloatsOut out) const {
  const int bytes = size_of(volume_.type);
  const Int3 whole = volume_.grid.size;
  const auto source = [&](Int3 row) { return volume_.memory.data() + offset_of(voxels.first + row, whole) * bytes; };
  const Int3 byte_size = voxels.size * Int3{bytes, 1, 1};
  HostMemory gathered;
  if (voxels.size.x != whole.x || voxels.size.y != whole.y) {
    gathered = HostMemory(count(byte_size));
    for_each_row(voxels.size,
                 [&](Int3 row) { std::memcpy(gathered.data() + offset_of(row, byte_size), source(row), byte_size.x); });
  }
  const auto raw = Image<std::byte>::uploaded(executor, gathered.size() > 0 ? gathered.data() : source({}), byte_size);

  Image<std::uint8_t> mask;
  if (mask_ != nullptr) {
    std::vector<std::uint8_t> inside(count(voxels.size));
    for_each_row(voxels.size, [&](Int3 at) {
      for (; at.x < voxels.size.x; ++at.x) inside[offset_of(at, voxels.size)] = is_in_mask(voxels.first + at) ? 1 : 0;
    });
    mask = Image<std::uint8_t>::uploaded(executor, inside.data(), voxels.size);
  }
  executor.run(out.size, ImportVoxels{raw.data(), volume_.type, mask.data(), voxels.size, shrink, map_, out},
               double(count(shrink)));
}

Pyramid Scan::load(Executor& executor, const Sampling& sampling, const Box& box, std::int64_t buffer_bytes) const {
  Floats image(executor, box.size);
  const std::int64_t slab_voxels = buffer_bytes / (size_of(volume_.type) + 1) / count(sampling.shrink);
  for (const Box& slab : split_into_slabs(box.size, slab_voxels)) {
    const Int3 first = (box.first + slab.first) * sampling.shrink;
    const Box voxels{first, lesser(slab.size * sampling.shrink, volume_.grid.size - first)};
    import_slab(voxels, sampling.shrink, executor, {&image.view()(slab.first), slab.size});
  }
  if (!is_integer(volume_.type) || !std::isnan(map_.padding))
    image = make_image<FillLoneGaps>(executor, box.size, 1, image);
  return {sampling.subdivided(sampling.shrunk(grid()).cropped(box)), subdivide(std::move(image), sampling.parts)};
}

}  // namespace volmatch
