// A DICOM series: which files belong to it, and where their slices lie.
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numbers>

#include "io/read/dicom_file.h"
#include "io/read/slice_folder.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

/// Positions are decimal text, often to a hundredth of a millimetre.
constexpr double kToleranceVoxels = 0.1;

using Series = std::vector<DicomFile>;

struct Slice {
  std::size_t file;
  std::size_t index_in_file;
  DicomFrame frame;
};

std::vector<Series> series_among(const std::vector<fs::path>& paths) {
  std::vector<std::optional<DicomFile>> files(paths.size());
  for_each_slice_file(paths, [&](std::size_t index) { files[index] = read_dicom_header(paths[index]); });
  std::map<std::string, Series> by_uid;
  for (auto& file : files) {
    if (file) by_uid[file->series_uid].push_back(std::move(*file));
  }
  std::vector<Series> all;
  all.reserve(by_uid.size());
  for (auto& [uid, series] : by_uid) all.push_back(std::move(series));
  std::ranges::stable_sort(all, {}, [](const Series& series) { return std::atoll(series[0].series_number.c_str()); });
  return all;
}

/// Each series under a name that picks it.
std::string listing(const std::vector<Series>& all) {
  std::vector<std::string> entries;
  for (const Series& series : all) {
    const DicomFile& file = series[0];
    const auto shares_number = [&](const Series& other) { return other[0].series_number == file.series_number; };
    const bool number_names_it = !file.series_number.empty() && std::ranges::count_if(all, shares_number) == 1;
    entries.push_back(fmt::format("{} ({}{}{} files)", number_names_it ? file.series_number : file.series_uid,
                                  file.series_description, file.series_description.empty() ? "" : ", ", series.size()));
  }
  return fmt::format("{}", fmt::join(entries, "; "));
}

Series choose_series(const std::vector<Series>& all, const std::string& wanted, std::vector<Message>& notes) {
  if (all.empty()) refuse("it holds DICOM data, but no image. Give the folder with the slices.");
  const auto is_wanted = [&](const Series& series) {
    const DicomFile& file = series[0];
    return !wanted.empty() &&
           (wanted == file.series_number || wanted == file.series_uid || wanted == file.series_description);
  };
  if (std::ranges::count_if(all, is_wanted) == 1) return *std::ranges::find_if(all, is_wanted);
  if (all.size() > 1) {
    throw InputError(fmt::format("it holds {} DICOM series: {}.\nChoose one with ", all.size(), listing(all)),
                     Setting::kSeries, wanted.empty() ? "." : fmt::format("; \"{}\" does not single one out.", wanted));
  }
  // The setting may be meant for the other volume.
  if (!wanted.empty()) notes.push_back(fmt::format("Its only series, {}, was read.", listing(all)));
  return all[0];
}

std::vector<Slice> ordered_slices(const Series& series) {
  std::vector<Slice> slices;
  for (std::size_t index = 0; index < series.size(); ++index) {
    const DicomFile& file = series[index];
    const std::string name = file.path.filename().string();
    if (!file.fault.empty()) refuse("{}: {}", name, file.fault);
    for (std::size_t at = 0; at < file.frames.size(); ++at) {
      const DicomFrame& frame = file.frames[at];
      const DicomFrame& first = series[0].frames[0];
      const double drift = length(frame.row_step - first.row_step) / length(first.row_step) * file.columns +
                           length(frame.column_step - first.column_step) / length(first.column_step) * file.rows;
      if (!std::isfinite(drift + length(frame.position))) {
        refuse("{}: its pixel spacing or orientation is zero. Export the series again.", name);
      }
      if (file.columns != series[0].columns || file.rows != series[0].rows || drift > kToleranceVoxels) {
        refuse("{} and {} differ in size, spacing or orientation. Move any localizer out of the folder.",
               series[0].path.filename().string(), name);
      }
      slices.push_back({index, at, frame});
    }
  }
  if (slices.size() == 1) refuse("it is a single 2D DICOM slice. Give the folder that holds the whole series.");
  const Double3 normal = cross(slices[0].frame.row_step, slices[0].frame.column_step);
  std::ranges::stable_sort(slices, {}, [&](const Slice& slice) { return dot(slice.frame.position, normal); });
  return slices;
}

[[noreturn]] void refuse_uneven(const Series& series, const std::vector<Slice>& slices) {
  std::vector<double> gaps;
  for (std::size_t z = 1; z < slices.size(); ++z) {
    gaps.push_back(length(slices[z].frame.position - slices[z - 1].frame.position));
  }
  const auto [least_gap, largest_gap] = std::ranges::minmax_element(gaps);
  const bool is_doubled = *least_gap <= 1e-3 * *largest_gap;
  const std::size_t z = (is_doubled ? least_gap : largest_gap) - gaps.begin();
  const std::string names = fmt::format("{} and {}", series[slices[z].file].path.filename().string(),
                                        series[slices[z + 1].file].path.filename().string());
  if (is_doubled) {
    refuse("{} are duplicate slices at one position. Keep one copy, time point or echo of each.", names);
  }
  refuse(
      "a slice is missing, or the spacing is uneven: {} lie {:.4g} mm apart, and others {:.4g} mm.\n"
      "Export the whole series, or resample it to even slices.",
      names, *largest_gap, *least_gap);
}

void place_slices(const Series& series, const std::vector<Slice>& slices, VolumeHeader& header) {
  const DicomFrame& first = slices.front().frame;
  const Double3 extent = slices.back().frame.position - first.position;
  Affine& physical_from_index = header.grid.physical_from_index;
  physical_from_index = {{first.row_step, first.column_step, extent / double(slices.size() - 1)}, first.position};
  const Affine index_from_physical = physical_from_index.inverse();
  for (std::size_t z = 0; z < slices.size(); ++z) {
    const Double3 error = index_from_physical(slices[z].frame.position) - Double3{0, 0, double(z)};
    if (!(length(error) <= kToleranceVoxels)) refuse_uneven(series, slices);
  }
  const Double3 normal = cross(first.row_step, first.column_step);
  const Double3 upright = normal * (dot(extent, normal) / dot(normal, normal));
  if (length(index_from_physical.linear * (extent - upright)) <= kToleranceVoxels) {
    physical_from_index.linear.z = upright / double(slices.size() - 1);
  } else {
    const double tilt = std::atan2(length(extent - upright), length(upright)) * 180 / std::numbers::pi;
    header.notes.push_back(fmt::format("Its gantry tilt of {:.3g} degrees is kept as a sheared grid.", tilt));
  }
}

/// The smallest type that holds every value that the slices could have after rescaling.
PixelType rescaled_type(const Series& series) {
  double low = 0;
  double high = 0;
  for (const DicomFile& file : series) {
    const bool is_signed = visit_type(file.type, [](auto zero) { return std::is_signed_v<decltype(zero)>; });
    const double least_stored = is_signed ? -std::exp2(file.bits_stored - 1) : 0;
    for (const DicomFrame& frame : file.frames) {
      const auto [slope, intercept] = frame.rescale;
      if (slope != std::round(slope) || intercept != std::round(intercept)) return PixelType::kFloat32;
      for (const double stored : {least_stored, least_stored + std::exp2(file.bits_stored) - 1}) {
        low = std::min(low, stored * slope + intercept);
        high = std::max(high, stored * slope + intercept);
      }
    }
  }
  for (const PixelType type : {series[0].type, PixelType::kInt16, PixelType::kUint16, PixelType::kInt32}) {
    const auto holds = [&]<class T>(T) {
      return low >= double(std::numeric_limits<T>::lowest()) && high <= double(std::numeric_limits<T>::max());
    };
    if (visit_type(type, holds)) return type;
  }
  return PixelType::kFloat32;
}

void decode_series(const Series& series, const std::vector<Slice>& slices, Volume& volume) {
  std::vector<fs::path> paths;
  for (const DicomFile& file : series) paths.push_back(file.path);
  const std::int64_t pixels = std::int64_t{volume.grid.size.x} * volume.grid.size.y;
  for_each_slice_file(paths, [&](std::size_t index) {
    const DicomFile& file = series[index];
    const std::vector<std::byte> values = decode_dicom(file);
    const std::size_t bytes = pixels * size_of(file.type);
    for (std::int64_t z = 0; z < std::ssize(slices); ++z) {
      if (slices[z].file != index) continue;
      convert_values(std::span(values).subspan(slices[z].index_in_file * bytes, bytes), file.type,
                     slices[z].frame.rescale, volume, z * pixels);
    }
  });
}

}  // namespace

StoredVolume open_dicom(const std::vector<fs::path>& files, const std::string& wanted_series) {
  StoredVolume stored{.header = {.grid = {}, .format = "DICOM"}};
  Series series = choose_series(series_among(files), wanted_series, stored.header.notes);
  std::vector<Slice> slices = ordered_slices(series);
  stored.set_size({series[0].columns, series[0].rows, std::ssize(slices)});
  place_slices(series, slices, stored.header);
  stored.header.type = rescaled_type(series);
  stored.decode = [series = std::move(series), slices = std::move(slices)](Volume& volume) {
    decode_series(series, slices, volume);
  };
  return stored;
}

}  // namespace volmatch::io
