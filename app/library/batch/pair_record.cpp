#include "app/library/batch/pair_record.h"

#include <dirent.h>
#include <sys/file.h>

#include <fstream>

#include "io/checksum.h"
#include "io/output_file.h"

namespace volmatch {
namespace {

namespace fs = std::filesystem;

/// Keeps other processes out of a pair's folder, on file systems that have locks. It ends with the process too.
class FolderLock {
 public:
  explicit FolderLock(const Path& folder) : folder_(opendir(folder.c_str())) {
    if (folder_ != nullptr) flock(dirfd(folder_), LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    if (folder_ != nullptr) closedir(folder_);
  }

 private:
  DIR* folder_;
};

void remove_remains_of_killed_runs(const Path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const Path& file = entry.path();
    if (file.filename().string().starts_with("volmatch-") && file.extension() == ".partial") fs::remove(file, ignored);
  }
}

std::vector<Path> outputs_of(const PairFiles& files) {
  std::vector<Path> outputs = files.outputs();
  std::erase(outputs, Path());
  return outputs;
}

/// Three rows of four.
Json rows_of(const Affine& map) {
  Json rows;
  for (int row = 0; row < 3; ++row)
    rows.push_back({map.linear.x[row], map.linear.y[row], map.linear.z[row], map.offset[row]});
  return rows;
}

std::optional<double> stated_figure(const Json& json, const char* key) {
  const Json figure = json.value(key, Json());
  return figure.is_null() ? std::nullopt : std::optional(figure.get<double>());
}

PairRecord parse_record(const PairTask& task, const Json& json) {
  PairRecord record{ExitStatus(json.at("status").get<int>()), json.value("reason", "")};
  if (!record.has_outputs()) return record;
  record.similarity_before = json.at("similarity").at("before");
  record.similarity_after = json.at("similarity").at("after");
  record.seconds = json.at("seconds").at("total");
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column)
      record.linear.linear[column][row] = json.at("linear_part").at(row).at(column);
    record.linear.offset[row] = json.at("linear_part").at(row).at(3);
  }
  if (json.contains("pose")) {
    for (const char* key : {"rotation_degrees", "translation"}) {
      for (int axis = 0; axis < 3; ++axis) record.pose.push_back(json["pose"].at(key).at(axis));
    }
  }
  record.uncertainty = stated_figure(json, "uncertainty");
  record.resolution = stated_figure(json, "resolution");
  const Json& checksums = json.at("checksums");
  record.inputs = checksums.at("inputs");
  record.start = checksums.at("start");
  for (const Path& output : outputs_of(task.files)) record.outputs.push_back(checksums.at(output.filename().string()));
  return record;
}

}  // namespace

std::string checksum_of_pose(const Affine& pose) { return io::checksum_of_text(rows_of(pose).dump()); }

std::vector<std::string> checksums_of_outputs(const PairFiles& files) {
  std::vector<std::string> checksums;
  for (const Path& output : outputs_of(files)) checksums.push_back(io::checksum_of_file(output));
  return checksums;
}

std::optional<PairRecord> read_record(const PairTask& task) try {
  const Json json = Json::parse(std::ifstream(task.result_file()));
  return json.at("checksums").at("request") == task.request ? std::optional(parse_record(task, json)) : std::nullopt;
} catch (const std::exception&) {
  return std::nullopt;
}

PairRecord write_outputs(const PairTask& task, PairJob& job, const std::string& inputs, const std::string& start,
                         const Json& extra) {
  io::make_folder(task.folder);
  const FolderLock lock(task.folder);
  remove_remains_of_killed_runs(task.folder);
  // No reader may take the old record for that of the new field.
  std::error_code ignored;
  fs::remove(task.result_file(), ignored);
  job.write();

  Json json = job.summary();
  Json& seconds = json["seconds"];
  seconds["total"] = double(seconds["read"]) + double(seconds["compute"]) + double(seconds["write"]);
  json["name"] = task.name;
  json.update(extra);
  json["linear_part"] = rows_of(job.result().linear);
  json["checksums"] = {{"request", task.request}, {"inputs", inputs}, {"start", start}};
  for (const Path& output : outputs_of(task.files))
    json["checksums"][output.filename().string()] = io::checksum_of_file(output);
  io::write_text(task.result_file(), as_text(json));
  return parse_record(task, json);
}

PairRecord write_failure(const PairTask& task, const Error& error, const Client& client) {
  try {
    io::make_folder(task.folder);
    const FolderLock lock(task.folder);
    io::write_text(task.result_file(),
                   as_text(new_summary(status_of(error), {{"verdict", "failed"},
                                                          {"reason", client.worded(error.message())},
                                                          {"fixed", task.files.fixed.string()},
                                                          {"moving", task.files.moving.string()},
                                                          {"name", task.name},
                                                          {"checksums", {{"request", task.request}}}})));
  } catch (const OutputError& unwritten) {
    client.warn(unwritten.message());
  }
  return {status_of(error), client.worded(error.message())};
}

}  // namespace volmatch
