// A job's summary, as JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "app/library/jobs/exit_status.h"
#include "core/compute/executor.h"
#include "core/fields/tally.h"

namespace volmatch {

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

/// Bytes that are not UTF-8, as in some file names, are replaced.
std::string as_text(const Json& json);

}  // namespace volmatch
