#include "io/zarr/node.h"

#include <algorithm>

#include "io/read/refusal.h"
#include "io/table/text_file.h"
#include "io/zarr/zarr.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

nlohmann::json parse_json_file(const fs::path& file) {
  // The library copies values by recursion.
  constexpr int kMostNesting = 1000;
  const std::string text = read_text(file);
  int depth = 0;
  const bool is_too_deep = std::ranges::any_of(text, [&](char letter) {
    depth = std::max(0, depth + int(letter == '[' || letter == '{') - int(letter == ']' || letter == '}'));
    return depth > kMostNesting;
  });
  nlohmann::json parsed = nlohmann::json::parse(is_too_deep ? "" : text, nullptr, /*allow_exceptions=*/false);
  if (!parsed.is_object()) refuse_damaged(fmt::format("{} is not valid JSON", file.string()));
  return parsed;
}

/// Empty if there is none.
fs::path metadata_file(const fs::path& folder) {
  for (const char* name : {"zarr.json", ".zarray", ".zgroup"}) {
    if (fs::exists(fs::symlink_status(folder / name))) return folder / name;
  }
  return {};
}

}  // namespace

bool has_zarr_metadata(const fs::path& folder) { return !metadata_file(folder).empty(); }

ZarrNode::ZarrNode(fs::path its_folder) : folder(std::move(its_folder)), files{metadata_file(folder)} {
  if (files[0].empty()) {
    refuse("{} has no zarr.json, .zarray or .zgroup. Copy the store again, with its hidden files.", folder.string());
  }
  metadata = parse_json_file(files[0]);
  if (files[0].filename() == "zarr.json") {
    attributes = metadata.value("attributes", attributes);
  } else if (fs::exists(fs::symlink_status(folder / ".zattrs"))) {
    attributes = parse_json_file(files.emplace_back(folder / ".zattrs"));
  }
}

}  // namespace volmatch::io
