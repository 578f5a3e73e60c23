#include "app/cli/files.h"

#include "app/library/jobs/input_volume.h"
#include "io/output_file.h"

namespace volmatch::app {

void check_files(std::vector<Path> inputs, std::vector<Path> outputs, const CommonOptions& common) {
  const bool writes_json = !common.json.empty() && common.json != "-";
  if (writes_json) outputs.push_back(common.json);
  check_distinct_files(std::move(inputs), std::move(outputs));
  if (writes_json) io::check_writable(common.json);
}

}  // namespace volmatch::app
