// What --json holds.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "app/cli/exit_status.h"
#include "app/cli/options.h"
#include "core/compute/executor.h"
#include "core/fields/tally.h"

namespace volmatch::app {

using Json = nlohmann::ordered_json;

struct Seconds {
  double read = 0, compute = 0, write = 0, total = 0;
};

/// The keys that every summary starts with, followed by those of `rest`.
Json new_summary(ExitStatus status, const Json& rest = Json::object());

/// The device, its peak memory, and its launches since the last call.
Json describe_run(Executor& executor);

Json to_json(const Seconds& seconds);
Json to_json(const Tally& tally);
/// Null if there is none.
Json to_json(const std::optional<double>& figure);

template <class T>
Json to_json(Vec3<T> vector) {
  return {vector.x, vector.y, vector.z};
}

/// Does nothing for an empty path. "-" is standard output.
void write_json(const Path& path, const Json& json);

}  // namespace volmatch::app
