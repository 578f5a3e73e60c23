#include "io/read/tiff/planes.h"

#include <algorithm>
#include <map>

#include "io/file_names.h"
#include "io/read/slice_folder.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

using Axis = TiffDescription::Axis;
using Run = TiffDescription::Run;

/// A file that names only one means itself, even if it was renamed.
std::map<fs::path, std::vector<Run>> runs_by_file(const fs::path& path, const TiffDescription& description) {
  std::map<fs::path, std::vector<Run>> runs;
  for (const Run& run : description.runs) {
    runs[run.file.empty() ? path : path.parent_path() / with_forward_slashes(run.file).filename()].push_back(run);
  }
  if (runs.size() > 1) return runs;
  return {{path, runs.empty() ? std::vector<Run>(1) : description.runs}};
}

[[noreturn]] void refuse_count(std::size_t pages, double planes) {
  refuse("it has {} pages and describes {}: it is part of a set, or has lost or gained pages. Save one whole stack.",
         pages, planes);
}

}  // namespace

void settle_axes(TiffDescription& description, std::vector<Message>& notes) {
  std::vector<Axis>& axes = description.axes;
  if (!std::ranges::all_of(
          axes, [](const Axis& axis) { return axis.size > 0 && double(as_count(axis.size)) == axis.size; })) {
    refuse("its description gives sizes that do not fit its number of pages. Save it again.");
  }
  std::erase_if(axes, [](const Axis& axis) { return axis.size == 1; });
  if (axes.size() == 1 && (axes[0].kind == 'T' || (axes[0].kind == 'C' && axes[0].size > kMaxRealChannels))) {
    notes.emplace_back(fmt::format("Its {} pages are labelled as {}, and were read as slices.", axes[0].size,
                                   axes[0].kind == 'C' ? "channels" : "time frames"));
    axes[0].kind = 'Z';
  }
  const auto count_of = [&](char kind) { return std::ranges::count(axes, kind, &Axis::kind); };
  const auto is_unknown = [](const Axis& axis) { return axis.kind != 'Z' && axis.kind != 'C' && axis.kind != 'T'; };
  // Of two axes without names, the faster counts slices. With more, the order is anyone's guess.
  const bool is_guessable = axes.size() <= 2 || std::ranges::count_if(axes, is_unknown) <= 1;
  for (Axis& axis : axes) {
    if (is_unknown(axis) && is_guessable) axis.kind = count_of('Z') == 0 ? 'Z' : count_of('T') == 0 ? 'T' : 'C';
    if (is_unknown(axis) || count_of(axis.kind) > 1) refuse_dimensions(2 + int(axes.size()));
  }
  if (count_of('Z') == 0) refuse_dimensions(2);
}

PlanePlace place_of(std::int64_t plane, const TiffDescription& description) {
  PlanePlace place;
  for (const auto& [kind, size] : description.axes) {
    const std::int64_t index = plane % std::int64_t(size);
    plane /= std::int64_t(size);
    if (kind == 'Z') place.slice = index;
    if (kind == 'T') place.frame = int(index);
    if (kind == 'C') place.channel = int(index);
  }
  return place;
}

std::vector<TiffPlanes> find_planes(const fs::path& path, const std::vector<TiffPage>& pages,
                                    const TiffDescription& description) {
  const std::int64_t total = as_count(description.planes());
  if (description.runs.empty() && total != std::ssize(pages)) refuse_count(pages.size(), description.planes());
  const std::map<fs::path, std::vector<Run>> runs = runs_by_file(path, description);
  std::vector<fs::path> files;
  for (const auto& [file, its_runs] : runs) {
    require_data_file(file);
    files.push_back(file);
  }
  std::vector<TiffPlanes> found(files.size());
  for_each_slice_file(files, [&](std::size_t at) {
    const std::vector<TiffPage> own = files[at] == path ? pages : TiffFile(files[at]).pages();
    found[at] = {files[at], {}, description.values};
    for (const Run& run : runs.at(files[at])) {
      auto page = std::ranges::lower_bound(own, as_count(run.first_page), {}, &TiffPage::number);
      const std::int64_t first = as_count(run.first_plane);
      const std::int64_t count = run.count ? as_count(*run.count) : std::min(own.end() - page, total - first);
      if (count > own.end() - page || found[at].planes.size() + count > own.size()) {
        refuse_count(own.size(), description.planes());
      }
      for (std::int64_t step = 0; step < count; ++step) found[at].planes.push_back({page[step], first + step});
    }
  });
  std::vector<std::int64_t> indices;
  for (const TiffPlanes& file : found) {
    for (const TiffPlanes::Plane& plane : file.planes) indices.push_back(plane.index);
  }
  if (std::ssize(indices) != total) refuse_count(indices.size(), description.planes());
  std::ranges::sort(indices);
  if (indices.back() >= total || std::ranges::adjacent_find(indices) != indices.end()) {
    refuse_damaged("its OME-XML does not give each plane one page");
  }
  return found;
}

bool names_files_beside(const fs::path& path, const TiffDescription& description) {
  const auto runs = runs_by_file(path, description);
  return std::ranges::any_of(runs, [&](const auto& file) { return file.first != path && fs::exists(file.first); });
}

}  // namespace volmatch::io
