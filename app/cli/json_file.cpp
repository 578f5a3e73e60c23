#include "app/cli/json_file.h"

#include <iostream>

#include "io/output_file.h"

namespace volmatch::app {

void write_json(const Path& path, const Json& json) {
  if (path == "-") {
    std::cout << as_text(json);
  } else if (!path.empty()) {
    io::write_text(path, as_text(json));
  }
}

}  // namespace volmatch::app
