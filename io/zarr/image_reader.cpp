// What the OME-NGFF specification adds to a Zarr array: the meaning of its axes, and where it lies.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "io/conventions.h"
#include "io/file_names.h"
#include "io/unit_names.h"
#include "io/zarr/chunk_reader.h"
#include "io/zarr/node.h"
#include "io/zarr/zarr.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// One resolution of a multiscale image.
struct Level {
  ZarrNode group;
  json image, data_set;

  fs::path folder() const { return group.folder / data_set.at("path").get<std::string>(); }
};

bool is_image(const ZarrNode& node) { return node.ome().contains("multiscales"); }

/// The group that lists this array as one of its levels, if any.
std::optional<Level> level_of(const ZarrNode& array) {
  // A level's path may have a folder of its own, as in "scale0/image".
  constexpr int kMostFolders = 2;
  fs::path above = fs::canonical(array.folder);
  for (int folders = 0; folders < kMostFolders && has_zarr_metadata(above = above.parent_path()); ++folders) {
    const ZarrNode group(above);
    for (const json& image : group.ome().value("multiscales", json::array())) {
      for (const json& data_set : image.at("datasets")) {
        std::error_code ignored;
        if (Level level{group, image, data_set}; fs::equivalent(level.folder(), array.folder, ignored)) return level;
      }
    }
  }
  return std::nullopt;
}

/// bioformats2raw numbers the images of a file, and plain groups name their arrays.
ZarrNode only_member(const ZarrNode& group) {
  if (group.ome().contains("plate")) refuse("it is a plate. Give the folder of one image, such as FILE.zarr/A/1/0.");
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(group.folder)) {
    const std::string name = entry.path().filename();
    if (entry.is_directory() && name != "OME" && has_zarr_metadata(entry.path())) names.push_back(name);
  }
  if (names.empty()) refuse("it is a Zarr group with no image or array in it. Give a store that has one.");
  if (names.size() == 1) return ZarrNode(group.folder / names[0]);
  std::ranges::sort(names);
  const std::size_t count = names.size();
  names.resize(std::min<std::size_t>(count, 12));
  refuse("it holds {} images or arrays: {}{}. Give the folder of one.", count, fmt::join(names, ", "),
         count > names.size() ? " and more" : "");
}

/// With the names that ArrayAxes knows. Before version 0.3 there were always five, and before 0.4 only their names.
std::vector<std::string> axis_names(const json& image) {
  if (!image.contains("axes")) return {"t", "c", "z", "y", "x"};
  std::vector<std::string> names;
  for (const json& axis : image.at("axes")) {
    const json type = axis.is_object() ? axis.value("type", json()) : json();
    const std::string name = axis.is_object() ? axis.at("name") : axis;
    const bool goes_by_name = type == "space" || (type.is_null() && name.size() == 1);
    // An axis of any other type takes the place of the channels.
    names.push_back(goes_by_name ? name : type == "time" ? "t" : "c");
  }
  return names;
}

/// The scale and the translation along each axis, after all of the level's and the image's transformations.
struct Placement {
  std::vector<double> scale, translation;

  Placement(const Level& level, std::size_t rank) : scale(rank, 1), translation(rank, 0) {
    for (const json* owner : {&level.data_set, &level.image}) {
      for (const json& step : owner->value("coordinateTransformations", json::array())) append(step);
    }
  }

  void append(const json& step) {
    const std::string type = step.at("type");
    if (type == "identity") return;
    if ((type != "scale" && type != "translation") || !step.contains(type))
      refuse(
          "its coordinate transformation ({:.40}) is not a list of scales or shifts. Save it as OME-Zarr 0.4 or 0.5.",
          type);
    const std::vector<double> numbers = step.at(type);
    if (numbers.size() != scale.size())
      refuse_damaged(fmt::format("its {} does not have a number for each axis", type));
    for (std::size_t axis = 0; axis < numbers.size(); ++axis) {
      if (type == "scale") scale[axis] *= numbers[axis];
      translation[axis] = type == "scale" ? translation[axis] * numbers[axis] : translation[axis] + numbers[axis];
    }
  }
};

json property_of(const Level& level, int axis, const char* key) {
  const json axes = level.image.value("axes", json::array());
  return axis >= 0 && axis < std::ssize(axes) && axes[axis].is_object() ? axes[axis].value(key, json()) : json();
}

/// OME-NGFF's RFC 4 lets each axis say toward which side of the subject it runs.
void turn_to_anatomy(const Level& level, const ArrayAxes& axes, VolumeHeader& header) {
  static const std::map<std::string, Double3> kDirections{
      {"right-to-left", {1, 0, 0}},          {"left-to-right", {-1, 0, 0}},       {"anterior-to-posterior", {0, 1, 0}},
      {"posterior-to-anterior", {0, -1, 0}}, {"inferior-to-superior", {0, 0, 1}}, {"superior-to-inferior", {0, 0, -1}}};
  Mat3<double> directions{{}, {}, {}};
  bool is_stated = false;
  for (int axis = 0; axis < 3; ++axis) {
    const json orientation = property_of(level, axes.axis(ArrayAxes::Role(axis)), "orientation");
    if (!orientation.is_object()) continue;
    is_stated = true;
    if (const auto known = kDirections.find(orientation.value("value", "")); known != kDirections.end())
      directions[axis] = known->second;
  }
  Mat3<double>& linear = header.grid.physical_from_index.linear;
  if (directions.determinant() != 0) {
    linear = directions * linear;
  } else if (is_stated) {
    header.notes.emplace_back(
        "Its axes' orientations do not name three of left, posterior, superior or their opposites, and were not used.");
  }
}

void place_level(const Level& level, const ArrayAxes& axes, StoredVolume& stored) {
  const auto unit_of = [&](int axis) {
    const json unit = property_of(level, axis, "unit");
    return unit.is_null() ? std::string() : unit.get<std::string>();
  };
  const Placement placement(level, axes.sizes().size());
  Affine& map = stored.header.grid.physical_from_index;
  std::array<std::string, 3> units;
  for (int axis = 0; axis < 3; ++axis) {
    const int own = axes.axis(ArrayAxes::Role(axis));
    map.linear[axis] = Double3::unit(axis) * placement.scale[own];
    map.offset[axis] = placement.translation[own];
    units[axis] = unit_of(own).empty() ? "voxel" : unit_of(own);
  }
  stored.set_units(units);
  if (const auto lacking = std::ranges::count(units, "voxel"); lacking == 1 || lacking == 2)
    stored.spacing_fault = "only some of its axes in space have a unit";
  turn_to_anatomy(level, axes, stored.header);
  if (const int time = axes.axis(ArrayAxes::kFrame); time >= 0 && !unit_of(time).empty())
    stored.header.series.frame_seconds = in_seconds(placement.scale[time], unit_of(time));
}

/// Version 3 of Zarr has a place for them, and xarray keeps them in an attribute.
std::vector<std::string> plain_axis_names(const ZarrNode& array) {
  std::vector<std::string> names;
  for (const json& name : array.metadata.value("dimension_names", array.attributes.value("_ARRAY_DIMENSIONS", json())))
    names.push_back(name.is_null() ? "" : name.get<std::string>());
  return names;
}

/// Writers leave out the chunks that hold only the fill value, but so does a copy that was cut short.
void list_chunks(const ZarrArray& array, const ZarrNode& node, StoredVolume& stored) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(array.folder)) {
    const char last = entry.path().native().back();
    if (last >= '0' && last <= '9' && !entry.is_directory()) files.push_back(entry.path());
  }
  std::ranges::sort(files, {}, [](const fs::path& file) -> const std::string& { return file.native(); });
  const auto is_named_as_stated = [&](const fs::path& file) {
    const std::string name = file.lexically_relative(array.folder);
    return name.starts_with(array.name_start) &&
           std::count(name.begin() + std::ssize(array.name_start), name.end(), array.separator) + 1 ==
               std::ssize(array.sizes);
  };
  if (!files.empty() && std::ranges::none_of(files, is_named_as_stated))
    refuse_damaged("its chunks are not named as its metadata say");
  const std::int64_t expected = BlockRange({ArrayIndex(array.sizes.size()), array.sizes}, array.file_block).count();
  if (std::ssize(files) < expected) {
    stored.header.notes.emplace_back(fmt::format("{} of its {} {} are not stored, and have the fill value.",
                                                 expected - std::ssize(files), expected,
                                                 array.shards ? "shards" : "chunks"));
  }
  files.insert(files.begin(), node.files.begin(), node.files.end());
  std::ranges::move(files, std::back_inserter(stored.data_files));
}

StoredVolume open_array(const ZarrNode& node, const std::optional<Level>& level) {
  if (!node.is_array()) refuse_damaged(fmt::format("{} should be an array, and is not", node.folder.string()));
  const ZarrArray array = parse_zarr_array(node.folder, node.metadata);
  StoredVolume stored{
      .header = {.grid = {{}, {}, LengthUnit::voxel()}, .type = array.type, .format = level ? "OME-Zarr" : "Zarr"},
      .meaning = Meaning::kChannels};
  const std::vector<std::string> names = level ? axis_names(level->image) : plain_axis_names(node);
  const ArrayAxes axes(array.sizes, names, stored);
  if (level) {
    // Its scale along that axis is no length.
    if (const std::string& name = names[axes.axis(ArrayAxes::kZ)]; name == "t" || name == "c") refuse_dimensions(2);
    place_level(*level, axes, stored);
    stored.data_files = level->group.files;
    const bool is_field =
        level->group.attributes.value(kZarrOwnAttributes, json::object()).value("quantity", "") == kDisplacementName;
    if (is_field) stored.meaning = Meaning::kDisplacement;
  }
  list_chunks(array, node, stored);
  stored.set_decoders(ZarrChunkReader{array, axes});
  // Each box would unpack such chunks again.
  constexpr std::int64_t kLargestChunkForBoxes = 256 << 20;
  if (array.chunk_bytes() > kLargestChunkForBoxes) stored.decode_box = nullptr;
  return stored;
}

}  // namespace

StoredVolume open_zarr(const fs::path& folder) try {
  constexpr int kMostGroups = 4;
  ZarrNode node(folder);
  for (int depth = 0; depth < kMostGroups && !node.is_array() && !is_image(node); ++depth) node = only_member(node);
  if (!is_image(node)) return open_array(node, level_of(node));
  const json& images = node.ome().at("multiscales");
  if (images.at(0).contains("coordinateSystems")) refuse("it is OME-Zarr 0.6 or later. Save it as 0.4 or 0.5.");
  const Level finest{node, images.at(0), images.at(0).at("datasets").at(0)};
  StoredVolume stored = open_array(ZarrNode(finest.folder()), finest);
  if (images.size() > 1)
    stored.header.notes.emplace_back(fmt::format("The first of its {} pyramids was read.", images.size()));
  return stored;
} catch (const json::exception& error) {
  const std::string_view cause = error.what();
  refuse_damaged(fmt::format("its Zarr metadata are invalid ({:.100})", cause.substr(cause.find(' ') + 1)));
}

}  // namespace volmatch::io
