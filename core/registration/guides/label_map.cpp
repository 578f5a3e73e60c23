#include "core/registration/guides/label_map.h"

#include <fmt/format.h>
#include <tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/errors.h"
#include "core/geometry/reach.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

constexpr std::int64_t kLabelSlabVoxels = 1 << 26;
constexpr std::size_t kMostStructures = (1 << LabelMap::kNumberBits) - 1;

/// In whole numbers, so that the order of the threads changes nothing.
struct VoxelSums {
  std::int64_t voxels = 0;
  Vec3<std::int64_t> doubled_indices{};
  Box box{};

  static VoxelSums of_run(Int3 first, int length) {
    return {length, (first * 2 + Int3{length - 1, 0, 0}).as<std::int64_t>() * length, {first, {length, 1, 1}}};
  }
  void add(const VoxelSums& other) {
    voxels += other.voxels, doubled_indices += other.doubled_indices, box = box.joined(other.box);
  }
};

/// Calls `visit(label, first, length)` for each run of one label among every `step`th voxel of a row.
template <class T, class Visit>
void for_each_run(const ArrayRef& values, Int3 row, int step, const Visit& visit) {
  const std::byte* const start = values.address(row);
  const std::int64_t stride = values.strides.x * step;
  const auto value_at = [&](int x) { return *reinterpret_cast<const T*>(start + x * stride); };
  const int length = divide_up(values.size.x, step);
  for (int first = 0, end = 0; first < length; first = end) {
    const T value = value_at(first);
    for (end = first + 1; end < length && value_at(end) == value;) ++end;
    if (value != 0 && !std::isnan(double(value))) visit(value, first, end - first);
  }
}

template <class T>
std::map<Label, VoxelSums> count_structures(const VolumeSource& source, const std::string& name) {
  const auto check = [&](Label newest, std::size_t labels) {
    if (!is_label(newest))
      throw InputError(fmt::format("{}: it is no label map, since it has the value {:g}.", name, double(newest)));
    if (labels > kMostStructures)
      throw InputError(fmt::format("{}: it has more than {} different labels.", name, kMostStructures));
  };
  tbb::enumerable_thread_specific<std::unordered_map<T, VoxelSums>> of_threads;
  HostMemory buffer;
  for (const Box& slab : split_into_slabs(source.grid().size, kLabelSlabVoxels)) {
    const ArrayRef values = source.read(slab, buffer);
    for_each_row(slab.size, [&](Int3 row) {
      std::unordered_map<T, VoxelSums>& sums = of_threads.local();
      for_each_run<T>(values, row, 1, [&](T value, int first, int length) {
        const auto [entry, is_new] = sums.try_emplace(value);
        if (is_new) check(value, sums.size());
        entry->second.add(VoxelSums::of_run(slab.first + Int3{first, row.y, row.z}, length));
      });
    });
  }
  std::map<Label, VoxelSums> all;
  for (const auto& sums : of_threads) {
    for (const auto& [value, own] : sums) all[value].add(own);
  }
  check(0, all.size());
  return all;
}

}  // namespace

LabelMap::LabelMap(std::shared_ptr<const VolumeSource> source, const std::string& name) : source_(std::move(source)) {
  const auto counted = visit_type(source_->type(), [&]<class T>(T) { return count_structures<T>(*source_, name); });
  for (const auto& [label, sums] : counted) {
    const Double3 centre = sums.doubled_indices.as<double>() / (2 * double(sums.voxels));
    structures_.push_back({label, sums.voxels, grid().physical_from_index(centre), sums.box});
    labelled_ = labelled_.joined(sums.box);
  }
}

LabelImage LabelMap::load(const Grid& wanted, std::span<const std::uint32_t> numbers, Executor& executor) const {
  const Int3 step = greater((Double3::all(1.01 * least(wanted.spacing())) / grid().spacing()).as<int>(), Int3::all(1));
  const Box under = reached_box(wanted, std::identity(), grid(), step * 2);
  // From multiples of the step, so that neighbouring bricks take the same voxels.
  const Int3 first = lesser(greater(under.first, labelled_.first), under.end() - 1) / step * step;
  const Box box{first, greater(lesser(under.end(), labelled_.end()) - first, Int3::all(1))};
  Grid thinned = grid().cropped(box);
  thinned.size = divide_up(box.size, step);
  thinned.physical_from_index.linear = thinned.physical_from_index.linear * Mat3<double>::diagonal(step.as<double>());

  HostMemory loaded(thinned.voxels() * sizeof(std::uint32_t)), buffer;
  const View<std::uint32_t> out{reinterpret_cast<std::uint32_t*>(loaded.data()), thinned.size};
  for (const Box& slab : split_into_slabs(thinned.size, kLabelSlabVoxels / count(step))) {
    const ArrayRef values = source_->read({first + slab.first * step, (slab.size - 1) * step + 1}, buffer);
    visit_type(values.type, [&]<class T>(T) {
      for_each_row(slab.size, [&](Int3 row) {
        std::uint32_t* const own = &out(slab.first + row);
        std::fill_n(own, slab.size.x, 0);
        for_each_run<T>(values, row * step, step.x, [&](T value, int start, int length) {
          const auto found = std::ranges::lower_bound(structures_, Label(value), {}, &Structure::label);
          if (found != structures_.end()) std::fill_n(own + start, length, numbers[found - structures_.begin()]);
        });
      });
    });
  }
  return {Image<std::uint32_t>::uploaded(executor, out.data, out.size), thinned};
}

}  // namespace volmatch
