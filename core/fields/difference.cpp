#include "core/fields/difference.h"

#include <fmt/format.h>

#include <atomic>
#include <set>

#include "core/compute/view.h"
#include "core/errors.h"
#include "core/fields/sampling.h"
#include "core/fields/tensor.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

using Row = std::vector<Label>;

Row row_of(const Volume& volume, std::int64_t first_voxel) {
  Row row(std::size_t(volume.grid.size.x) * volume.components);
  read_values(volume, first_voxel * volume.components, std::span(row));
  return row;
}

}  // namespace

Difference difference(const Volume& a, const Volume& b) {
  const Int3 size = a.grid.size;
  std::atomic<std::int64_t> one_sided = 0;
  const std::vector<Tally> distance = tally_rows(size, 1, [&](Int3 at, std::span<Tally> tallies) {
    const Row first = row_of(a, offset_of(at, size)), second = row_of(b, offset_of(at, size));
    std::int64_t unlike = 0;
    for (std::size_t voxel = 0; voxel < first.size(); voxel += a.components) {
      long double squares = 0;
      bool in_first = true, in_second = true;
      for (std::size_t index = voxel; index < voxel + a.components; ++index) {
        squares += squared(first[index] - second[index]);
        in_first &= std::isfinite(first[index]);
        in_second &= std::isfinite(second[index]);
      }
      if (in_first && in_second) tallies[0].add(double(std::sqrt(squares)));
      unlike += int(in_first != in_second);
    }
    one_sided += unlike;
  });
  return {distance[0], one_sided};
}

Volume field_on_grid(const Volume& field, const Grid& grid) {
  const FieldVoxels vectors(field);
  const Affine node_from_voxel = grid.index_in(field.grid);
  Volume result = Volume::field(grid);
  for_each_row(grid.size, [&](Int3 at) {
    for (; at.x < grid.size.x; ++at.x) {
      const Double3 node = node_from_voxel(at.as<double>());
      result.as<Float3>()[offset_of(at, grid.size)] =
          vectors.reaches(node) ? vectors.between(node).as<float>() : Float3::all(kMissing);
    }
  });
  return result;
}

Volume full_tensor(const Volume& triangle) {
  Volume full(triangle.grid, triangle.type, int(kSymmetricEntries.size()));
  triangle.visit([&]<class T>(std::span<const T> values) {
    T* out = full.as<T>().data();
    for (std::size_t first = 0; first < values.size(); first += kSymmetricComponents) {
      for (const int entry : kSymmetricEntries) *out++ = values[first + entry];
    }
  });
  return full;
}

std::map<long double, double> dice_by_label(const Volume& a, const Volume& b) {
  struct Voxels {
    std::int64_t in_each = 0, in_both = 0;
  };
  std::map<long double, Voxels> labels;
  for (std::int64_t start = 0; start < a.grid.voxels(); start += a.grid.size.x) {
    const Row first = row_of(a, start), second = row_of(b, start);
    for (std::size_t x = 0, end = 0; x < first.size(); x = end) {
      if (!is_label(first[x]) || !is_label(second[x])) throw InputError("a voxel is not a whole number");
      while (end < first.size() && first[end] == first[x] && second[end] == second[x]) ++end;
      const auto run = std::int64_t(end - x);
      labels[first[x]].in_each += run;
      labels[second[x]].in_each += run;
      if (first[x] == second[x]) labels[first[x]].in_both += run;
    }
    if (labels.size() > kMostLabels) throw InputError(fmt::format("there are more than {} values", kMostLabels));
  }
  labels.erase(0);
  std::map<long double, double> dice;
  for (const auto& [label, voxels] : labels) dice[label] = 2 * double(voxels.in_both) / double(voxels.in_each);
  return dice;
}

bool looks_like_labels(const Volume& image) {
  if (image.components != 1) return false;
  std::set<long double> labels;
  std::int64_t labelled = 0, continued = 0;
  for (std::int64_t start = 0; start < image.grid.voxels(); start += image.grid.size.x) {
    long double previous = 0;
    for (const long double value : row_of(image, start)) {
      if (value != previous && (!is_label(value) || labels.size() > kMostLabels / 4)) return false;
      if (value != previous) labels.insert(value);
      labelled += int(value != 0);
      continued += int(value != 0 && value == previous);
      previous = value;
    }
  }
  return 5 * continued > 3 * labelled;
}

}  // namespace volmatch
