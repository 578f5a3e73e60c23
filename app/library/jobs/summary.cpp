#include "app/library/jobs/summary.h"

namespace volmatch {

Json new_summary(ExitStatus status, const Json& rest) {
  Json summary{{"format", 1}, {"version", VOLMATCH_VERSION}, {"status", int(status)}};
  summary.update(rest);
  return summary;
}

Json describe_run(Executor& executor) {
  Json run{{"device", executor.id()},
           {"device_name", executor.description()},
           {"working_memory_bytes", executor.peak_memory()}};
  if (const auto record = executor.take_launch_record()) {
    run["launches"] = record->launches;
    run["longest_launch_ms"] = record->longest_ms;
  }
  return run;
}

Json to_json(const Seconds& seconds) {
  return {{"read", seconds.read}, {"compute", seconds.compute}, {"write", seconds.write}, {"total", seconds.total}};
}

Json to_json(const Tally& tally) {
  return {{"min", tally.min}, {"mean", tally.mean()}, {"rms", tally.rms()}, {"max", tally.max}};
}

Json to_json(const std::optional<double>& figure) { return figure ? Json(*figure) : Json(); }

std::string as_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace volmatch
