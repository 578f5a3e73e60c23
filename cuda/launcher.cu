#include "cuda/launcher.cuh"

namespace volmatch::cuda {
namespace {

/// Launches aim at this share of the limit, which leaves room for a card that slows down or is shared.
constexpr double kAim = 0.4;
/// A launch that is expected to take less than this share of the limit is not waited for.
constexpr double kNegligible = 0.02;
/// Nor is one whose instructions cannot take more than this share.
constexpr double kSurelyShort = 0.05;
/// A measurement is trusted for launches up to this many times its size.
constexpr int kGrowth = 16;
/// Of a multiprocessor of the slowest card: 64 lanes at 1 GHz.
constexpr double kInstructionsPerMs = 64e6;
constexpr std::int64_t kMostBlocks = 1 << 30;

}  // namespace

Launcher::Launcher(int device, double limit_ms) : limit_ms_(limit_ms) {
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device), "reading the GPU's size");
  check(cudaDeviceGetAttribute(&most_shared_bytes_, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "reading the GPU's size");
}

cudaStream_t Launcher::stream() noexcept {
  try {
    queued_ms_ = 0;
    record_.launches += queue_.flush();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
  return stream_.get();
}

void Launcher::flush() {
  stream();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

Launcher::KernelFacts& Launcher::facts_of(const void* kernel) {
  KernelFacts& facts = kernels_[kernel];
  if (facts.most_threads == 0) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
    facts.most_threads = attributes.maxThreadsPerBlock / 32 * 32;
    // Code for an older card does not wait, even on a newer one.
    facts.can_start_early = attributes.ptxVersion >= kEarlyStartArchitecture;
  }
  return facts;
}

std::int64_t Launcher::next_batch(const Pace& pace) const {
  if (pace.most_timed_blocks == 0) return multiprocessors_;
  const double affordable = lesser(kAim * limit_ms_ / pace.ms_per_block, double(kMostBlocks));
  const auto blocks = clamped<std::int64_t>(std::int64_t(affordable), 1, kGrowth * pace.most_timed_blocks);
  // Whole waves leave no multiprocessor idle at the end.
  return blocks > pace.resident_blocks ? blocks - blocks % pace.resident_blocks : blocks;
}

void Launcher::enqueue(Launch launch, double expected_ms) {
  // A graph is one launch too.
  if (queued_ms_ > kAim * limit_ms_) flush();
  queued_ms_ += expected_ms;
  const int sent = queue_.add(std::move(launch));
  record_.launches += sent;
  if (sent > 0) queued_ms_ = 0;
}

void Launcher::launch(const void* kernel, std::span<const std::byte> parameters, const LaunchShape& shape) {
  KernelFacts& facts = facts_of(kernel);
  const auto part = [&](std::int64_t first, std::int64_t blocks, bool is_timed) {
    return Launch{kernel,
                  {parameters.begin(), parameters.end()},
                  first,
                  unsigned(blocks),
                  unsigned(shape.threads),
                  unsigned(shape.shared_bytes),
                  shape.starts_early && facts.can_start_early && !is_timed};
  };
  const double bound_ms = shape.instructions * shape.threads *
                          double(divide_up<std::int64_t>(shape.blocks, multiprocessors_)) / kInstructionsPerMs;
  if (shape.instructions > 0 && bound_ms <= kSurelyShort * limit_ms_ && shape.blocks > 0)
    return enqueue(part(0, shape.blocks, false), bound_ms);

  Pace& pace = facts.paces[shape.work];
  if (pace.resident_blocks == 0) {
    if (shape.shared_bytes > kSharedBytes) {
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes_),
            "loading a kernel");
    }
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, shape.threads, shape.shared_bytes),
          "loading a kernel");
    pace.resident_blocks = std::int64_t{greater(blocks, 1)} * multiprocessors_;
  }
  for (std::int64_t first = 0; first < shape.blocks;) {
    const std::int64_t blocks = lesser(next_batch(pace), shape.blocks - first);
    const bool timed = shape.progress != nullptr || blocks > pace.most_timed_blocks ||
                       double(blocks) * pace.ms_per_block > kNegligible * limit_ms_;
    Launch launch = part(first, blocks, timed);
    first += blocks;
    if (!timed) {
      enqueue(std::move(launch), double(blocks) * pace.ms_per_block);
      continue;
    }

    check(cudaEventRecord(start_.get(), stream()), "timing a kernel");
    launch.send(stream());
    ++record_.launches;
    float ms = 0;
    check(cudaEventRecord(stop_.get(), stream()), "timing a kernel");
    check(cudaEventSynchronize(stop_.get()), "running a kernel");
    check(cudaEventElapsedTime(&ms, start_.get(), stop_.get()), "timing a kernel");
    record_.longest_ms = greater<double>(record_.longest_ms, ms);
    // A short remainder is mostly overhead, and says little about a full launch.
    if (2 * blocks >= pace.most_timed_blocks || ms > kAim * limit_ms_) {
      pace.ms_per_block = greater<double>(ms, 1e-3) / double(blocks);
    }
    pace.most_timed_blocks = greater(pace.most_timed_blocks, blocks);
    if (shape.progress != nullptr) (*shape.progress)(double(first) / double(shape.blocks));
  }
}

int threads_for(Launcher& launcher, const void* kernel, int wanted) {
  return lesser(wanted, launcher.most_threads(kernel));
}

void launch(Launcher& launcher, const void* kernel, const void* parameters, std::size_t bytes,
            const LaunchShape& shape) {
  launcher.launch(kernel, {static_cast<const std::byte*>(parameters), bytes}, shape);
}

}  // namespace volmatch::cuda
