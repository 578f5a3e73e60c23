// Stands in for the CUDA back end in a build without nvcc.
#include "core/errors.h"
#include "cuda/cuda_executor.h"

namespace volmatch::cuda {
namespace {

[[noreturn]] void refuse() { throw DeviceError("this program was built without CUDA"); }

}  // namespace

std::string runtime_version() { return "none"; }
int count_devices() { refuse(); }
DeviceInfo describe_device(int /*index*/) { refuse(); }
DeviceMemory probe_device(int /*index*/) { refuse(); }
std::unique_ptr<Executor> make_executor(int /*index*/, double /*max_launch_ms*/, Allocation /*allocation*/) {
  refuse();
}

}  // namespace volmatch::cuda
