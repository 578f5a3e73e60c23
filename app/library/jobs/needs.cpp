#include "app/library/jobs/needs.h"

#include <fmt/format.h>

#include "app/library/jobs/summary.h"
#include "core/available_memory.h"

namespace volmatch {

std::string report_needs(const Needs& needs, const Executor& executor, const Client& client) {
  const std::int64_t on_device = executor.shares_host_memory() ? 0 : needs.plan.working_bytes;
  client.print(fmt::format("host memory    {}\ndevice memory  {}\noutput size    {}\ntiles          {}\n",
                           format_bytes(needs.host(executor)), format_bytes(on_device), format_bytes(needs.outputs),
                           needs.plan.tiles));
  require_host_memory(needs.host(executor), "this job");
  return as_text(new_summary(ExitStatus::kDone, {{"device", executor.id()},
                                                 {"host_memory_bytes", needs.host(executor)},
                                                 {"device_memory_bytes", on_device},
                                                 {"output_bytes", needs.outputs},
                                                 {"tiles", needs.plan.tiles}}));
}

}  // namespace volmatch
