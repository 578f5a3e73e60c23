#include "core/registration/prepare/scan.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "core/geometry/interpolate.h"
#include "core/geometry/tiling.h"
#include "core/registration/prepare/cluster.h"

namespace volmatch {
namespace {

/// Scanners fill what lies outside their view with one value far from all others. Takes it out of the sample. If it
/// fills much of the volume it is a background, whose outline is worth matching, and is not returned.
double take_padding(std::vector<double>& sample) {
  for (const double extreme : {sample.front(), sample.back()}) {
    if (std::ranges::upper_bound(sample, extreme) - std::ranges::lower_bound(sample, extreme) < 8) continue;
    std::vector<double> rest = sample;
    std::erase(rest, extreme);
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

/// The voxels of a mask of `size` that `voxels` lie in, or else the nearest.
Box mask_box_under(const Box& voxels, const Affine& mask_from_voxel, Int3 size) {
  Box box;
  for (int corner = 0; corner < 8; ++corner) {
    const Double3 place = mask_from_voxel(voxels.first.as<double>() + corner_index(voxels.size, corner));
    box = box.joined({nearest_inside(place + 0.5, size).as<int>(), Int3::all(1)});
  }
  // Rounding may put a voxel between the corners one further.
  return box.grown(Int3::all(1), size);
}

/// The box around the voxels of `piece` for which `counts(voxel)` holds. Rows are tried only from their ends.
template <class Counts>
Box bounding_box(const Box& piece, const Counts& counts) {
  Box found;
  for (int row = 0; row < piece.size.y * piece.size.z; ++row) {
    const Int3 start = piece.first + Int3{0, row % piece.size.y, row / piece.size.y};
    int first = 0, end = piece.size.x;
    while (first < end && !counts(start + Int3{first, 0, 0})) ++first;
    while (first < end && !counts(start + Int3{end - 1, 0, 0})) --end;
    found = found.joined({start + Int3{first, 0, 0}, {end - first, 1, 1}});
  }
  return found;
}

constexpr int kMostLag = 16;
using LagSums = std::array<double, kMostLag + 1>;

struct Autocorrelation {
  LagSums products{}, counts{};

  void add(std::span<const float> line) {
    for (int lag = 0; lag <= kMostLag; ++lag) {
      for (std::size_t at = lag; at < line.size(); ++at) {
        const float product = line[at] * line[at - lag];
        products[lag] += is_known(product) ? product : 0;
        counts[lag] += int(is_known(product));
      }
    }
  }
  Autocorrelation joined(Autocorrelation other) const {
    for (int lag = 0; lag <= kMostLag; ++lag) {
      other.products[lag] += products[lag];
      other.counts[lag] += counts[lag];
    }
    return other;
  }
};

/// The first lag at which the autocorrelation falls to `level`.
double correlation_length(const LagSums& products, const LagSums& counts, double level) {
  double before = 1;
  for (int lag = 1; lag <= kMostLag; ++lag) {
    if (!(products[0] > 0) || counts[lag] == 0) return lag - 1;
    const double correlation = products[lag] / counts[lag] / (products[0] / counts[0]);
    if (correlation < level) return lag - (level - correlation) / (before - correlation);
    before = correlation;
  }
  return kMostLag;
}

}  // namespace

MaskBox::MaskBox(const VolumeSource& mask, const Affine& mask_from_voxel, const Box& voxels)
    : mask_from_voxel_(mask_from_voxel), mask_size_(mask.grid().size) {
  const Box box = mask_box_under(voxels, mask_from_voxel, mask_size_);
  first_ = box.first;
  values_ = mask.read(box, buffer_);
}

bool MaskBox::contains(Int3 voxel) const {
  if (values_.data == nullptr) return true;
  const Double3 position = mask_from_voxel_(voxel.as<double>()) + 0.5;
  if (least(position) < 0 || least(mask_size_.as<double>() - position) <= 0) return false;
  return std::abs(values_(position.as<int>() - first_)) > 0;
}

Scan::Scan(const VolumeSource& source, const VolumeSource* mask, const Tuning& tuning, const BrickSizes& sizes)
    : source_(source, {{}, source.grid().size}, sizes.most_whole_voxels), usable_{{}, source.grid().size} {
  if (mask != nullptr) {
    mask_from_voxel_ = source.grid().index_in(mask->grid());
    mask_.emplace(*mask, mask_box_under(usable_, mask_from_voxel_, mask->grid().size), sizes.most_whole_voxels);
  }
  // Once before the values are sampled, so that a frame of missing voxels does not change the sample. In a large
  // volume, that is worth a pass over the disk only for a mask.
  if (has_mask() || (may_have_gaps() && !is_large())) find_usable_box();
  if (!blank_) choose_intensity_map();
  if (!blank_ && !std::isnan(map_.padding) && !is_large()) find_usable_box();
  if (blank_) return;
  air_ = map_.low + 1 + tuning.air_level;
  tbb::parallel_invoke([&] { find_background(); }, [&] { measure_detail(tuning); });
}

std::vector<double> Scan::sample_values() const {
  if (!is_large()) {
    const ScanBox values(*this, usable_);
    return sorted_sample(usable_.size, [&](Int3 at) { return values(usable_.first + at); });
  }
  constexpr int kMembers = 64, kWanted = 128 * kMembers;
  std::vector<double> sample;
  // A small mask, or a volume that is mostly NaN, needs many tries.
  for (int first = 0; first < 128 * kWanted && sample.size() < kWanted; first += kMembers) {
    const Cluster cluster(usable_, first, kMembers);
    const ScanBox values(*this, cluster.box());
    for (int member = 0; member < kMembers; ++member) {
      if (const double value = values(cluster[member]); std::isfinite(value)) sample.push_back(value);
    }
  }
  std::ranges::sort(sample);
  return sample;
}

void Scan::find_background() {
  constexpr int kSamples = 600;
  const int members = cluster_size(10);
  std::map<double, int> tally;
  for (int index = 0; index < kSamples / members; ++index) {
    Box face = usable_;
    face.first[index % 3] += index % 2 * (face.size[index % 3] - 1);
    face.size[index % 3] = 1;
    const Cluster cluster(face, index * members, members);
    const ScanBox values(*this, cluster.box());
    for (int member = 0; member < members; ++member) {
      const double value = values(cluster[member]);
      if (is_known(map_(value)) && ++tally[value] > kSamples / 5) background_ = value;
    }
  }
}

std::vector<Box> Scan::usable_pieces() const {
  // A slice would cut through every chunk of a file that has them.
  const Int3 size = usable_.size;
  std::vector<Box> pieces = split_into_tiles(size, is_large() ? Int3{512, 64, 64} : Int3{size.x, size.y, 1});
  for (Box& piece : pieces) piece.first += usable_.first;
  return pieces;
}

void Scan::find_usable_box() {
  const std::vector<Box> pieces = usable_pieces();
  const auto add_pieces = [&](const auto& range, Box found) {
    HostMemory buffer;
    for (const Box& piece : range) {
      const ArrayRef values = source_.read(piece, buffer);
      const MaskBox mask = mask_over(piece);
      found = found.joined(
          bounding_box(piece, [&](Int3 at) { return is_known(map_(values(at - piece.first))) && mask.contains(at); }));
    }
    return found;
  };
  const Box found = tbb::parallel_reduce(tbb::blocked_range(pieces.begin(), pieces.end()), Box{}, add_pieces,
                                         std::mem_fn(&Box::joined));
  blank_ = count(found.size) == 0;
  if (!blank_) usable_ = found;
}

void Scan::choose_intensity_map() {
  HostMemory buffer;
  std::vector<double> sample = sample_values();
  blank_ = sample.empty();
  if (blank_) return;
  map_.padding = take_padding(sample);
  ValueRange range = usual_range(sample);
  for (const Box& piece : range.low == range.high ? usable_pieces() : std::vector<Box>()) {
    const ArrayRef values = source_.read(piece, buffer);
    for (std::int64_t index = 0; index < count(values.size); ++index) {
      const double value = values(voxel_at(index, values.size));
      if (std::isfinite(value)) range = range.joined({value, value});
    }
  }
  blank_ = range.low == range.high;
  if (blank_) return;
  map_.centre = sample[sample.size() / 2];
  map_.scale = 1 / (range.high - range.low);
  // As far again as the usual range keeps bone and vessels, and tames metal and hot pixels.
  map_.low = float((range.low - map_.centre) * map_.scale - 1);
  map_.high = float((range.high - map_.centre) * map_.scale + 1);
}

/// From the autocorrelation of the differences between neighbours, along scattered lines of each axis.
void Scan::measure_detail(const Tuning& tuning) {
  constexpr int kLines = 256, kLength = 64;
  const int members = cluster_size(4);
  Double3 neighbours = Double3::all(-1), lengths = Double3::all(std::numeric_limits<double>::infinity());
  tbb::parallel_for(0, 3, [&](int axis) {
    const Int3 step = Int3::unit(axis);
    const int length = lesser(usable_.size[axis], kLength);
    if (length == 1) return;
    const Int3 shape = step * (length - 1) + 1;
    const auto add_lines = [&](const tbb::blocked_range<int>& lines, Autocorrelation sums) {
      for (int line = lines.begin(); line < lines.end(); line += members) {
        const Cluster starts({usable_.first, usable_.size - shape + 1}, line, members);
        const ScanBox values(*this, starts.box(shape));
        for (int member = 0; member < members; ++member) {
          const Int3 first = starts[member];
          std::array<float, kLength> slopes{};
          for (int at = 0; at < length; ++at) {
            slopes[at] = map_(values(first + step * at));
            if (at > 0) slopes[at - 1] -= slopes[at];
          }
          sums.add(std::span(slopes).first(length - 1));
        }
      }
      return sums;
    };
    const auto [products, counts] = tbb::parallel_deterministic_reduce(
        tbb::blocked_range<int>(0, kLines, 32), Autocorrelation{}, add_lines, std::mem_fn(&Autocorrelation::joined));
    neighbours[axis] = products[0] > 0 && counts[1] > 0 ? products[1] / counts[1] / (products[0] / counts[0]) : 0;
    lengths[axis] = correlation_length(products, counts, tuning.detail_correlation) * source_.grid().spacing()[axis];
  });
  smoothness_ = greatest(neighbours);
  detail_ = std::isfinite(least(lengths)) ? least(lengths) : 0;
}

bool are_identical(const VolumeSource& a, const VolumeSource& b) {
  const Int3 size = a.grid().size;
  if (a.type() != b.type() || !(size == b.grid().size && a.grid().physical_from_index == b.grid().physical_from_index))
    return false;
  HostMemory a_buffer, b_buffer;
  std::vector<std::byte> packed(std::size_t{2} * size.x * size.y * size_of(a.type()));
  const std::size_t bytes = packed.size() / 2;
  // From the middle on, where volumes differ soonest.
  for (int z = 0; z < size.z; ++z) {
    const Box slice{{0, 0, (z + size.z / 2) % size.z}, {size.x, size.y, 1}};
    a.read(slice, a_buffer).gather(packed.data(), 0, bytes);
    b.read(slice, b_buffer).gather(packed.data() + bytes, 0, bytes);
    if (std::memcmp(packed.data(), packed.data() + bytes, bytes) != 0) return false;
  }
  return true;
}

}  // namespace volmatch
