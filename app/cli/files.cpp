#include "app/cli/files.h"

#include "io/output_file.h"

namespace volmatch::app {

void check_files(std::vector<Path> inputs, std::vector<Path> outputs, const CommonOptions& common) {
  const bool writes_json = !common.json.empty() && common.json != "-";
  if (writes_json) outputs.push_back(common.json);
  std::erase(inputs, Path());
  std::erase(outputs, Path());
  io::check_distinct(inputs, outputs);
  if (writes_json) io::check_writable(common.json);
}

}  // namespace volmatch::app
