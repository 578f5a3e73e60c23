#include "app/library/api/warm_devices.h"
#include "volmatch/registration.h"

namespace volmatch::api {

void release_memory() { WarmDevices::of_process().clear(); }

const char* version() { return VOLMATCH_VERSION; }

}  // namespace volmatch::api
