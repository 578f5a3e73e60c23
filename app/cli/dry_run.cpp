#include "app/cli/dry_run.h"

#include <fmt/format.h>

#include "app/cli/json_file.h"
#include "core/available_memory.h"

namespace volmatch::app {

void report_dry_run(const CommonOptions& common, const Executor& executor, const Needs& needs) {
  const std::int64_t on_device = executor.shares_host_memory() ? 0 : needs.plan.working_bytes;
  if (common.json != "-") {
    fmt::print("host memory    {}\ndevice memory  {}\noutput size    {}\ntiles          {}\n",
               format_bytes(needs.host(executor)), format_bytes(on_device), format_bytes(needs.outputs),
               needs.plan.tiles);
  }
  require_host_memory(needs.host(executor), "this job");
  write_json(common.json, new_summary(ExitStatus::kDone, {{"device", executor.id()},
                                                          {"host_memory_bytes", needs.host(executor)},
                                                          {"device_memory_bytes", on_device},
                                                          {"output_bytes", needs.outputs},
                                                          {"tiles", needs.plan.tiles}}));
}

}  // namespace volmatch::app
