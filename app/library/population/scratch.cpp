#include "app/library/population/scratch.h"

#include <fstream>

#include "app/library/jobs/geometry_json.h"
#include "core/errors.h"
#include "io/output_file.h"

namespace volmatch {

Scratch::Scratch(const Path& folder, std::string request)
    : folder_(folder.empty() ? Path() : folder / ".unfinished"), request_(std::move(request)) {}

void Scratch::put(const std::string& name, const Entry& entry) {
  if (folder_.empty()) {
    const std::lock_guard lock(mutex_);
    held_[name] = entry;
    return;
  }
  const Volume& volume = *entry.volume;
  const Json header{{"grid", to_json(volume.grid)}, {"components", volume.components}, {"notes", entry.notes}};
  io::make_folder(folder_);
  io::write_pieces(file_of(name), {header.dump() + "\n", {volume.as<char>().data(), volume.memory.size()}});
}

std::optional<Scratch::Entry> Scratch::find(const std::string& name) const try {
  if (folder_.empty()) {
    const std::lock_guard lock(mutex_);
    return held_.contains(name) ? std::optional(held_.at(name)) : std::nullopt;
  }
  std::ifstream file(file_of(name), std::ios::binary);
  std::string line;
  std::getline(file, line);
  const Json header = Json::parse(line);
  Volume volume(grid_from(header.at("grid")), PixelType::kFloat32, header.at("components"));
  if (!file.read(volume.as<char>().data(), std::streamsize(volume.memory.size()))) return std::nullopt;
  return Entry{std::make_shared<const Volume>(std::move(volume)), header.at("notes")};
} catch (const Json::exception&) {
  return std::nullopt;
}

Scratch::Entry Scratch::get(const std::string& name) const {
  std::optional<Entry> entry = find(name);
  if (!entry) throw OutputError(file_of(name).string(), " has gone. Is another run writing to this folder?");
  return *std::move(entry);
}

void Scratch::clear() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
  held_.clear();
}

}  // namespace volmatch
