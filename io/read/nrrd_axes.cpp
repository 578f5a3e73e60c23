#include "io/read/nrrd_axes.h"

#include <algorithm>

#include "io/read/stored_volume.h"
#include "io/table/text_file.h"

namespace volmatch::io {
namespace {

/// Leaves three of the axes that could be spatial.
void drop_surplus(const Nrrd& nrrd, std::vector<unsigned>& spatial) {
  const auto drop_last_where = [&](auto&& condition) {
    for (auto at = std::ssize(spatial) - 1; at >= 0 && spatial.size() > 3; --at) {
      if (condition(nrrd.axis[spatial[at]])) spatial.erase(spatial.begin() + at);
    }
  };
  drop_last_where([](const NrrdAxisInfo& axis) {
    const double* step = axis.spaceDirection;
    return axis.kind == nrrdKindTime || (step[0] == 0 && step[1] == 0 && step[2] == 0);
  });
  drop_last_where([](const NrrdAxisInfo& axis) { return axis.size == 1; });
  if (std::ranges::count_if(spatial, [&](unsigned axis) { return !std::isnan(nrrd.axis[axis].spacing); }) == 3) {
    drop_last_where([](const NrrdAxisInfo& axis) { return std::isnan(axis.spacing); });
  }
  if (spatial.size() != 4) return;
  // With nothing said of it, a short first axis may as well be a voxel's components.
  constexpr std::size_t kMostComponents = 9;
  const NrrdAxisInfo& first = nrrd.axis[spatial[0]];
  if (first.size > kMostComponents || first.kind != nrrdKindUnknown || has_direction(first)) spatial.pop_back();
}

bool counts_frames(const Nrrd& nrrd, unsigned axis, bool is_after_space) {
  const int kind = nrrd.axis[axis].kind;
  if (kind == nrrdKindTime) return true;
  // 3D Slicer's sequences and diffusion series are lists that may come first.
  const bool is_slicer_series = !value_of_key(nrrd, fmt::format("axis {} index type", axis)).empty() ||
                                !value_of_key(nrrd, "MultiVolume.NumberOfFrames").empty() ||
                                value_of_key(nrrd, "modality") == "DWMRI";
  return (kind == nrrdKindUnknown || kind == nrrdKindList || nrrdKindIsDomain(kind)) &&
         (is_after_space || is_slicer_series);
}

}  // namespace

NrrdAxes classify_axes(const Nrrd& nrrd) {
  const bool is_oriented = std::any_of(nrrd.axis, nrrd.axis + nrrd.dim, has_direction);
  NrrdAxes axes;
  for (unsigned index = 0; index < nrrd.dim; ++index) {
    const NrrdAxisInfo& axis = nrrd.axis[index];
    if (is_oriented ? has_direction(axis) : axis.kind == nrrdKindUnknown || nrrdKindIsDomain(axis.kind)) {
      axes.spatial.push_back(index);
    }
  }
  drop_surplus(nrrd, axes.spatial);
  if (axes.spatial.size() != 3) refuse_dimensions(int(axes.spatial.size()));
  for (unsigned index = 0; index < nrrd.dim; ++index) {
    if (nrrd.axis[index].size == 1 || std::ranges::count(axes.spatial, index) > 0) continue;
    if (index > axes.spatial.front() && index < axes.spatial.back()) {
      refuse("its components lie between its spatial axes. Make them the first axis with teem-unu permute.");
    }
    std::optional<unsigned>& role =
        counts_frames(nrrd, index, index > axes.spatial.back()) ? axes.frames : axes.channels;
    if (role) refuse_dimensions(int(nrrd.dim));
    role = index;
  }
  return axes;
}

std::string value_of_key(const Nrrd& nrrd, const std::string& key) {
  for (std::size_t pair = 0; pair < nrrdKeyValueSize(&nrrd); ++pair) {
    if (nrrd.kvp[2 * pair] == key) return std::string(trimmed(nrrd.kvp[2 * pair + 1]));
  }
  return "";
}

}  // namespace volmatch::io
