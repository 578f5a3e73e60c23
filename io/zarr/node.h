// A folder of a Zarr store, which is a group or an array.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <vector>

namespace volmatch::io {

struct ZarrNode {
  /// Reads the metadata of either version. Refuses a folder that has none.
  explicit ZarrNode(std::filesystem::path folder);

  bool is_array() const { return metadata.contains("shape"); }
  /// OME-Zarr 0.5 keeps its attributes under a key, and earlier versions among the others.
  const nlohmann::json& ome() const { return attributes.contains("ome") ? attributes.at("ome") : attributes; }

  std::filesystem::path folder;
  nlohmann::json metadata, attributes = nlohmann::json::object();
  /// Those that the two came from.
  std::vector<std::filesystem::path> files;
};

}  // namespace volmatch::io
