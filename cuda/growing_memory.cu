#include <cudaTypedefs.h>

#include "core/geometry/vector.h"
#include "cuda/check.cuh"
#include "cuda/growing_memory.cuh"

namespace volmatch::cuda {
namespace {

constexpr const char* kDoing = "allocating an image";

/// Linked directly, the driver would be needed to start the program at all. `version` is the one that gave the function
/// its signature. A driver refuses any version after its own, such as that of a newer toolkit.
template <class Pointer>
auto from_driver(const char* name, [[maybe_unused]] unsigned version) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault), kDoing);
#else
  check(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault), kDoing);
#endif
  if (address == nullptr) check(cudaErrorCallRequiresNewerDriver, kDoing);
  // The runtime has the same numbers for the driver's failures.
  return [address](auto... arguments) { return cudaError_t(reinterpret_cast<Pointer>(address)(arguments...)); };
}

#define VM_FROM_DRIVER(name, version) \
  decltype(from_driver<PFN_##name##_v##version>("", 0)) name = from_driver<PFN_##name##_v##version>(#name, version)
struct Driver {
  VM_FROM_DRIVER(cuDeviceGetAttribute, 2000);
  VM_FROM_DRIVER(cuMemGetAllocationGranularity, 10020);
  VM_FROM_DRIVER(cuMemAddressReserve, 10020);
  VM_FROM_DRIVER(cuMemAddressFree, 10020);
  VM_FROM_DRIVER(cuMemCreate, 10020);
  VM_FROM_DRIVER(cuMemRelease, 10020);
  VM_FROM_DRIVER(cuMemMap, 10020);
  VM_FROM_DRIVER(cuMemUnmap, 10020);
  VM_FROM_DRIVER(cuMemSetAccess, 10020);
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

}  // namespace

GrowingMemory::GrowingMemory(int device, std::size_t most_bytes) {
  int is_supported = 0;
  check(driver().cuDeviceGetAttribute(&is_supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device),
        kDoing);
  if (is_supported == 0) return;
  properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties_.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  check(driver().cuMemGetAllocationGranularity(&page_, &properties_, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED), kDoing);
  range_ = divide_up(most_bytes, page_) * page_;
  check(driver().cuMemAddressReserve(&first_, range_, 0, 0, 0), kDoing);
}

GrowingMemory::~GrowingMemory() {
  clear();
  if (first_ != 0) driver().cuMemAddressFree(first_, range_);
}

void GrowingMemory::grow_to(std::size_t bytes) {
  // Each step is a few slow calls.
  constexpr std::size_t kLeastStep = 16 << 20;
  const std::size_t end = ends_.back();
  if (bytes <= end) return;
  const std::size_t more = lesser(divide_up(greater(bytes - end, kLeastStep), page_) * page_, range_ - end);
  CUmemGenericAllocationHandle piece{};
  check(driver().cuMemCreate(&piece, more, &properties_, 0), kDoing);
  const cudaError_t mapped = driver().cuMemMap(first_ + end, more, 0, piece, 0);
  // It lasts as long as it is mapped.
  driver().cuMemRelease(piece);
  check(mapped, kDoing);
  const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const cudaError_t opened = driver().cuMemSetAccess(first_ + end, more, &access, 1);
  if (opened != cudaSuccess) driver().cuMemUnmap(first_ + end, more);
  check(opened, kDoing);
  ends_.push_back(end + more);
}

void GrowingMemory::clear() noexcept {
  for (; ends_.size() > 1; ends_.pop_back()) {
    const std::size_t start = ends_.end()[-2];
    driver().cuMemUnmap(first_ + start, ends_.back() - start);
  }
}

}  // namespace volmatch::cuda
