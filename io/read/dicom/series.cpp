#include "io/read/dicom/series.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "io/read/dicom/search.h"
#include "io/read/refusal.h"
#include "io/read/slice_folder.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

std::vector<DicomSeries> series_among(const std::vector<fs::path>& paths) {
  std::vector<std::optional<DicomFile>> files(paths.size());
  for_each_slice_file(paths, [&](std::size_t index) { files[index] = read_dicom_header(paths[index]); });
  // Scanners put objects of their own among the slices. But if others of its class have pixels, a file has lost them.
  std::set<std::string> image_classes;
  for (const auto& file : files) {
    if (file && !file->may_be_no_image) image_classes.insert(file->meta.sop_class);
  }
  std::map<std::string, DicomSeries> by_uid;
  for (auto& file : files) {
    if (file && image_classes.contains(file->meta.sop_class)) by_uid[file->identity.series].push_back(std::move(*file));
  }
  std::vector<DicomSeries> all;
  all.reserve(by_uid.size());
  for (auto& [uid, series] : by_uid) all.push_back(std::move(series));
  std::ranges::stable_sort(all, {}, [](const DicomSeries& each) { return std::atoll(each[0].series_number.c_str()); });
  return all;
}

/// Not localizers, screen captures or a single picture.
bool may_be_volume(const DicomSeries& series) {
  std::size_t planes = 0;
  for (const DicomFile& file : series) planes += file.is_localizer ? 0 : file.planes.size();
  return planes > 1;
}

bool answers_to(const DicomSeries& series, const std::string& wanted) {
  const DicomFile& file = series[0];
  return !wanted.empty() &&
         (wanted == file.series_number || wanted == file.identity.series || wanted == file.series_description);
}

/// Under a name that picks it from `all`.
std::string entry_of(const DicomSeries& series, const std::vector<DicomSeries>& all) {
  const DicomFile& file = series[0];
  const auto shares_number = [&](const DicomSeries& other) { return other[0].series_number == file.series_number; };
  const bool number_names_it = !file.series_number.empty() && std::ranges::count_if(all, shares_number) == 1;
  const std::string& about = file.series_description.empty() ? file.modality : file.series_description;
  return fmt::format("{} ({}{}{} file{})", number_names_it ? file.series_number : file.identity.series, about,
                     about.empty() ? "" : ", ", series.size(), series.size() == 1 ? "" : "s");
}

/// Subfolders are searched unless the folder itself holds the scan that is wanted.
std::vector<DicomSeries> series_of_folder(const fs::path& folder, const std::string& wanted) {
  const std::vector<fs::path> own_files = dicom_files_in(folder);
  std::vector<DicomSeries> own = series_among(own_files);
  const auto is_enough = [&](const DicomSeries& series) {
    const bool is_scan = series[0].modality != "RTDOSE" && !series[0].is_segmentation();
    return wanted.empty() ? is_scan && may_be_volume(series) : answers_to(series, wanted);
  };
  if (std::ranges::any_of(own, is_enough)) return own;
  const std::vector<fs::path> files = dicom_files_under(folder);
  if (files.empty()) refuse("the folder holds no DICOM or TIFF slices. Give the one that does.");
  return files.size() == own_files.size() ? own : series_among(files);
}

DicomSeries& choose(std::vector<DicomSeries>& all, const std::string& wanted, std::vector<Message>& notes) {
  if (all.empty()) refuse("it holds DICOM data, but no image. Give the folder with the slices.");
  const auto is_wanted = [&](const DicomSeries& series) { return answers_to(series, wanted); };
  if (std::ranges::count_if(all, is_wanted) == 1) return *std::ranges::find_if(all, is_wanted);
  if (all.size() > 1 && std::ranges::count_if(all, may_be_volume) != 1) {
    std::vector<std::string> entries;
    entries.reserve(all.size());
    for (const DicomSeries& series : all) entries.push_back(entry_of(series, all));
    throw InputError(
        fmt::format("it holds {} DICOM series: {}.\nChoose one with ", all.size(), fmt::join(entries, "; ")),
        Setting::kSeries, wanted.empty() ? "." : fmt::format("; \"{}\" does not single one out.", wanted));
  }
  DicomSeries& only = all.size() == 1 ? all[0] : *std::ranges::find_if(all, may_be_volume);
  // The setting may be meant for the other volume.
  if (!wanted.empty() || all.size() > 1) {
    notes.emplace_back(
        fmt::format("Its only {}series, {}, was read.", all.size() > 1 ? "3D " : "", entry_of(only, all)));
  }
  return only;
}

/// Scanners add a picture that shows where the slices lie, and do not always call it a localizer.
void drop_localizers(DicomSeries& series, std::vector<Message>& notes) {
  const auto crosses = [](const DicomFile& a, const DicomFile& b) {
    constexpr double kSineOf20Degrees = 0.34;
    if (a.planes.empty() || b.planes.empty()) return false;
    const Double3 one = a.planes[0].normal(), other = b.planes[0].normal();
    return length(cross(one, other)) > kSineOf20Degrees * length(one) * length(other);
  };
  // Of any two files, one is no lone picture.
  for (std::size_t slice = 0; slice < 2 && series.size() > 3; ++slice) {
    const auto is_across = [&](const DicomFile& file) { return !file.is_localizer && crosses(file, series[slice]); };
    if (std::ranges::count_if(series, is_across) == 1) std::ranges::find_if(series, is_across)->is_localizer = true;
  }
  if (!may_be_volume(series)) return;
  const std::size_t dropped = std::erase_if(series, [](const DicomFile& file) { return file.is_localizer; });
  if (dropped == 1) notes.emplace_back("A localizer in its series was left out.");
  if (dropped > 1) notes.emplace_back(fmt::format("{} localizers in its series were left out.", dropped));
}

}  // namespace

std::vector<fs::path> paths_of(const DicomSeries& series) {
  std::vector<fs::path> paths;
  for (const DicomFile& file : series) paths.push_back(file.path);
  return paths;
}

DicomSeries find_dicom_series(const fs::path& path, const std::string& wanted, std::vector<Message>& notes) {
  std::vector<DicomSeries> all = fs::is_directory(path) ? series_of_folder(path, wanted) : series_among({path});
  DicomSeries series = std::move(choose(all, wanted, notes));
  drop_localizers(series, notes);
  return series;
}

}  // namespace volmatch::io
