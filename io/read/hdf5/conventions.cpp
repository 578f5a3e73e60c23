#include "io/read/hdf5/conventions.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

std::int64_t count_in(const Hdf5Handle& attribute) {
  return checked_hdf5(H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(attribute))));
}

/// Empty unless the object has such an attribute of text. What the library allocates ends with the process.
std::vector<std::string> texts_of(hid_t object, const char* name) {
  if (checked_hdf5(H5Aexists(object, name)) == 0) return {};
  const Hdf5Handle attribute(H5Aopen(object, name, H5P_DEFAULT)), type(H5Aget_type(attribute));
  if (H5Tget_class(type) != H5T_STRING || count_in(attribute) == 0) return {};
  std::vector<std::string> texts(count_in(attribute));
  if (H5Tis_variable_str(type) > 0) {
    std::vector<const char*> pointers(texts.size());
    checked_hdf5(H5Aread(attribute, type, pointers.data()));
    std::ranges::transform(pointers, texts.begin(), [](const char* text) { return text != nullptr ? text : ""; });
    return texts;
  }
  const std::size_t length = H5Tget_size(type);
  std::string letters(texts.size() * length, '\0');
  checked_hdf5(H5Aread(attribute, type, letters.data()));
  for (std::size_t at = 0; at < texts.size(); ++at)
    texts[at].assign(&letters[at * length], strnlen(&letters[at * length], length));
  return texts;
}

/// A list of texts, or one such as "zyx" or "theta:y:x". Empty unless it has a name for each axis.
std::vector<std::string> listed_names(hid_t object, const char* attribute, std::size_t rank) {
  std::vector<std::string> names = texts_of(object, attribute);
  if (names.size() == 1) {
    std::string text = names[0];
    std::ranges::replace_if(
        text, [](char letter) { return std::string_view(":,[]\"'").find(letter) != std::string_view::npos; }, ' ');
    std::istringstream words(text);
    names.assign(std::istream_iterator<std::string>(words), {});
  }
  if (names.size() == 1 && names[0].size() == rank) {
    const std::string letters = std::exchange(names, {})[0];
    for (const char letter : letters) names.emplace_back(1, letter);
  }
  return names.size() == rank ? names : std::vector<std::string>();
}

std::vector<std::string> ilastik_names(const Hdf5Handle& set) try {
  std::vector<std::string> names;
  for (const std::string& text : texts_of(set, "axistags")) {
    const nlohmann::json tags = nlohmann::json::parse(text);
    for (const nlohmann::json& axis : tags.at("axes")) names.push_back(axis.at("key"));
  }
  return names;
} catch (const nlohmann::json::exception&) {
  refuse("its attribute axistags does not name its axes as ilastik does. Correct or remove it.");
}

/// Each axis refers to the data set that holds its coordinates.
std::vector<std::string> scale_names(const Hdf5Handle& set) {
  constexpr const char* kScales = "DIMENSION_LIST";
  if (checked_hdf5(H5Aexists(set, kScales)) == 0) return {};
  const Hdf5Handle attribute(H5Aopen(set, kScales, H5P_DEFAULT)), type(H5Tvlen_create(H5T_STD_REF_OBJ));
  std::vector<hvl_t> scales(count_in(attribute));
  checked_hdf5(H5Aread(attribute, type, scales.data()));
  std::vector<std::string> names(scales.size());
  for (std::size_t axis = 0; axis < scales.size(); ++axis) {
    if (scales[axis].len == 0) continue;
    names[axis] = fs::path(hdf5_name(std::bind_front(H5Rget_name, hid_t(set), H5R_OBJECT, scales[axis].p))).filename();
  }
  return names;
}

/// Of a data set with just that many numbers.
template <std::size_t Count>
std::optional<std::array<double, Count>> numbers_at(const Hdf5Handle& file, const fs::path& name) {
  if (checked_hdf5(H5Lexists(file, name.c_str(), H5P_DEFAULT)) == 0) return std::nullopt;
  const Hdf5Handle set(try_data_set(file, name));
  if (H5Sget_simple_extent_npoints(Hdf5Handle(H5Dget_space(set))) != Count) return std::nullopt;
  std::array<double, Count> numbers{};
  checked_hdf5(H5Dread(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()));
  return numbers;
}

std::optional<Grid> itk_geometry(const Hdf5Handle& file, const fs::path& group) {
  const auto spacing = numbers_at<3>(file, group / "Spacing"), origin = numbers_at<3>(file, group / "Origin");
  const auto directions = numbers_at<9>(file, group / "Directions");
  if (!spacing || !origin || !directions) return std::nullopt;
  Grid grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double* direction = &(*directions)[3 * axis];
    grid.physical_from_index.linear[int(axis)] = Double3{direction[0], direction[1], direction[2]} * (*spacing)[axis];
    grid.physical_from_index.offset[int(axis)] = (*origin)[axis];
  }
  return grid;
}

}  // namespace

std::vector<std::string> axis_names_of(const Hdf5Handle& file, const fs::path& name, const Hdf5Handle& set) {
  const std::size_t rank = sizes_of(set).size();
  std::vector<std::string> names = ilastik_names(set);
  for (const char* attribute : {"DIMENSION_LABELS", "axes", "dimorder"}) {
    if (std::ranges::all_of(names, &std::string::empty)) names = listed_names(set, attribute, rank);
  }
  if (names.empty()) names = scale_names(set);
  if (!names.empty()) return names;
  // In NeXus, a group names the axes of its signal.
  const Hdf5Handle group(H5Gopen2(file, ("/" / name).parent_path().c_str(), H5P_DEFAULT));
  const std::vector<std::string> signal = texts_of(group, "signal");
  return signal.empty() || signal[0] == name.filename() ? listed_names(group, "axes", rank) : names;
}

Grid hdf5_geometry(const Hdf5Handle& file, const fs::path& name, const Hdf5Handle& set) {
  if (name.filename() == "VoxelData") {
    if (const std::optional<Grid> grid = itk_geometry(file, name.parent_path())) return *grid;
  }
  const Grid without_spacing{{}, {}, LengthUnit::voxel()};
  constexpr const char* kSpacing = "element_size_um";
  if (checked_hdf5(H5Aexists(set, kSpacing)) == 0) return without_spacing;
  const Hdf5Handle attribute(H5Aopen(set, kSpacing, H5P_DEFAULT));
  if (count_in(attribute) != 3) return without_spacing;
  std::array<double, 3> zyx{};
  checked_hdf5(H5Aread(attribute, H5T_NATIVE_DOUBLE, zyx.data()));
  return {{}, {Mat3<double>::diagonal({zyx[2], zyx[1], zyx[0]})}, {1e-3}};
}

}  // namespace volmatch::io
