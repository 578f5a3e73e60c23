#include "volmatch/process.h"

#include "app/library/api/entry.h"
#include "app/library/api/fork_gate.h"
#include "app/library/api/warm_devices.h"
#include "app/library/jobs/device.h"

namespace volmatch::api {

void release_memory() { WarmDevices::of_process().clear(); }

void before_fork() { close_fork_gate(end_worker_threads); }

void after_fork_in_parent() { open_fork_gate(); }

void after_fork_in_child() {
  replace_fork_gate();
  WarmDevices::abandon();
  forget_parents_gpus();
}

const char* version() { return VOLMATCH_VERSION; }

}  // namespace volmatch::api
