#include "core/compute/arena.h"
#include "core/search/line_search.h"
#include "cuda/cuda_executor.h"
#include "cuda/growing_memory.cuh"
#include "cuda/search/kernels.cuh"
#include "cuda/search/texture.cuh"
#include "cuda/small_copies.cuh"
#include "cuda/transfers.cuh"

namespace volmatch::cuda {
namespace {

/// Each thread has its own current device, and any thread may call an executor.
int select_device(int index) {
  check(cudaSetDevice(index), "starting the GPU");
  return index;
}

__global__ void do_nothing() {}

using Pool = Owned<cudaMemPool_t, cudaMemPoolDestroy>;

/// Null if the device has no pools.
Pool make_pool(int index) {
  int is_supported = 0;
  check(cudaDeviceGetAttribute(&is_supported, cudaDevAttrMemoryPoolsSupported, index), "describing the GPU");
  if (is_supported == 0) return nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, index};
  cudaMemPool_t handle = nullptr;
  check(cudaMemPoolCreate(&handle, &properties), "creating a memory pool");
  Pool pool(handle);
  std::uint64_t keep_all = ~0ULL;
  check(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &keep_all), "creating a memory pool");
  return pool;
}

class CudaExecutor final : public Executor {
 public:
  CudaExecutor(int index, double max_launch_ms, Allocation allocation)
      : index_(select_device(index)), launcher_(index, max_launch_ms), transfers_(launcher_.stream()) {
    const std::int64_t free = probe_device(index).free;
    // A display on the same card needs room to open windows.
    usable_ = free - lesser<std::int64_t>(free / 10 + (256 << 20), free / 2);
    if (allocation == Allocation::kPlain) return;
    pool_ = make_pool(index);
    arena_ = Arena({growing_.emplace(index, usable_).data(), 0});
  }

  ~CudaExecutor() override {
    cudaSetDevice(index_);
    cudaStreamSynchronize(launcher_.stream());
  }

  std::string id() const override { return "cuda:" + std::to_string(index_); }
  std::string description() const override { return name_; }
  bool shares_host_memory() const override { return false; }
  std::int64_t usable_memory() const override { return usable_; }
  std::optional<LaunchRecord> take_launch_record() override { return launcher_.take_record(); }

  std::unique_ptr<Executor> make_twin() const override {
    return std::make_unique<CudaExecutor>(index_, launcher_.limit_ms(),
                                          pool_ ? Allocation::kPooled : Allocation::kPlain);
  }

  void wait_for_others() override {
    select_device(index_);
    launcher_.flush();
    check(cudaDeviceSynchronize(), "waiting for the GPU");
  }

  void reserve(std::int64_t bytes) override {
    if (arena_.memory().data() == nullptr) return;
    // What finds no gap in an arena needs room beside it. The pool alone can join its gaps, but is slower.
    if (2 * bytes <= usable_) return arena_.resize(greater<std::size_t>(bytes, arena_.memory().size()));
    if (arena_.is_in_use()) return;
    select_device(index_);
    check(cudaStreamSynchronize(launcher_.stream()), "waiting for the GPU");
    arena_.resize(0);
    growing_->clear();
  }

  void upload_pieces(void* to, std::size_t bytes, const PieceCopier& fill) override {
    select_device(index_);
    if (bytes <= SmallCopies::kMostBytes) return small_copies_.upload(launcher_, to, bytes, fill);
    launcher_.flush();
    transfers_.upload(to, bytes, fill);
  }
  void download_pieces(const void* from, std::size_t bytes, const PieceCopier& empty) override {
    select_device(index_);
    if (bytes <= SmallCopies::kMostBytes) return small_copies_.download(launcher_, from, bytes, empty);
    launcher_.flush();
    transfers_.download(from, bytes, empty);
  }
  void fill_bytes(void* to, std::uint8_t value, std::size_t bytes) override {
    select_device(index_);
    cuda::fill_bytes(launcher_, to, value, bytes);
  }

  void run_stage(const StageCode& code, const void* stage, const StageRun& run) override {
    select_device(index_);
    code.launch_on_gpu(launcher_, stage, run);
  }

  void search(const SearchJob& job) override {
    fill_bytes(job.keys, 0xFF, count(job.nodes.size) * sizeof(SearchKey));
    const bool sliding = job.kernel == SearchKernel::kSliding;
    if (sliding && !suits_sliding_kernel(launcher_, job)) return search_by_lines(*this, job);
    const auto load = [&]<class T>(const T* fixed, const T* moving) {
      fixed_.load(launcher_, View<const T>{fixed, job.size});
      moving_.load(launcher_, View<const T>{moving, job.size});
    };
    job.fixed != nullptr ? load(job.fixed, job.moving) : load(job.fixed_bytes, job.moving_bytes);
    (sliding ? sliding_search : block_search)(launcher_, job, {fixed_.object(), moving_.object()});
  }

 private:
  void* acquire(std::size_t bytes) override {
    select_device(index_);
    if (void* block = arena_.take(bytes)) {
      try {
        growing_->grow_to(arena_.used_bytes());
      } catch (const DeviceError&) {
        arena_.give_back(block);
        throw;
      }
      return block;
    }
    void* block = nullptr;
    check(pool_ ? cudaMallocFromPoolAsync(&block, bytes, pool_.get(), launcher_.stream()) : cudaMalloc(&block, bytes),
          "allocating an image");
    return block;
  }
  // A failure in these is one that an earlier or later checked call reports.
  void release(void* block, std::size_t /*bytes*/) noexcept override {
    if (arena_.give_back(block)) return;
    cudaSetDevice(index_);
    if (pool_) {
      cudaFreeAsync(block, launcher_.stream());
      return;
    }
    // Launches that use the block may still be waiting.
    cudaStreamSynchronize(launcher_.stream());
    cudaFree(block);
  }

  int index_;
  /// Each job's summary has it, and asking the driver is slow.
  std::string name_ = describe_device(index_).name;
  Launcher launcher_;
  Transfers transfers_;
  SmallCopies small_copies_;
  Pool pool_;
  std::optional<GrowingMemory> growing_;
  Arena arena_;  ///< In that.
  // Kept between searches, because pre-alignment runs many of one size.
  Texture fixed_, moving_;
  std::int64_t usable_ = 0;
};

}  // namespace

std::string runtime_version() {
  return std::to_string(CUDART_VERSION / 1000) + "." + std::to_string(CUDART_VERSION % 1000 / 10);
}

int count_devices() {
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceError("there is no NVIDIA driver for CUDA " + runtime_version() + " or later");
  }
  if (status == cudaErrorNoDevice) throw DeviceError("there is no NVIDIA GPU");
  check(status, "looking for a GPU");
  return devices;
}

DeviceInfo describe_device(int index) {
  cudaDeviceProp properties{};
  int watchdog = 0;
  check(cudaGetDeviceProperties(&properties, index), "describing the GPU");
  check(cudaDeviceGetAttribute(&watchdog, cudaDevAttrKernelExecTimeout, index), "describing the GPU");
  return {properties.name, "sm_" + std::to_string(10 * properties.major + properties.minor),
          std::int64_t(properties.totalGlobalMem), watchdog != 0};
}

DeviceMemory probe_device(int index) {
  select_device(index);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, do_nothing), "loading a kernel");
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
  return {std::int64_t(free), std::int64_t(total)};
}

std::unique_ptr<Executor> make_executor(int index, double max_launch_ms, Allocation allocation) {
  if (const int devices = count_devices(); index >= devices) {
    throw DeviceError("there is no GPU " + std::to_string(index) +
                      "; the last one is cuda:" + std::to_string(devices - 1));
  }
  return std::make_unique<CudaExecutor>(index, max_launch_ms, allocation);
}

}  // namespace volmatch::cuda
