#include <algorithm>
#include <bit>
#include <utility>

#include "core/geometry/vector.h"
#include "cuda/launch.cuh"
#include "cuda/launch_queue.cuh"

namespace volmatch::cuda {
namespace {

/// The card may be idle after a flush, so launches go as soon as they would keep it busy while the next are collected.
constexpr std::int64_t kFirstThreads = 1'500'000;
/// Or as soon as there are so many, for the first graph after a flush and for the others.
constexpr std::size_t kFirstNodes = 12, kMostNodes = 64;
constexpr int kSightingsForOwnChain = 3;
constexpr std::size_t kMostSequences = 1024;

__global__ void fill_chain(std::byte /*parameters*/, std::int64_t /*first_block*/) { wait_for_earlier_kernels(); }

/// A launch as CUDA takes it, while the launch lasts.
struct KernelNode : cudaKernelNodeParams {
  void* arguments[2];

  explicit KernelNode(const Launch& launch)
      : cudaKernelNodeParams{const_cast<void*>(launch.kernel), launch.blocks, launch.threads, launch.shared_bytes,
                             arguments},
        arguments{const_cast<std::byte*>(launch.parameters.data()), const_cast<std::int64_t*>(&launch.first_block)} {}
};

cudaError_t connect(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to, [[maybe_unused]] bool starts_early) {
#if CUDART_VERSION >= 13000
  const cudaGraphEdgeData early_start{cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic};
  return cudaGraphAddDependencies(graph, &from, &to, starts_early ? &early_start : nullptr, 1);
#else
  return cudaGraphAddDependencies(graph, &from, &to, 1);
#endif
}

}  // namespace

void Launch::send(cudaStream_t stream) const {
  cudaLaunchAttribute early_start{cudaLaunchAttributeProgrammaticStreamSerialization};
  early_start.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{blocks, threads, shared_bytes, stream, &early_start, starts_early ? 1U : 0};
  check(cudaLaunchKernelExC(&configuration, kernel, KernelNode(*this).arguments), "launching a kernel");
}

int LaunchQueue::add(Launch launch) {
  const int sent = waiting_.size() > 1 && launch.starts_early != waiting_.back().starts_early ? send_all() : 0;
  waiting_threads_ += std::int64_t{launch.blocks} * launch.threads;
  waiting_.push_back(std::move(launch));
  const bool is_due = waiting_.size() == (sent_threads_ == 0 ? kFirstNodes : kMostNodes) ||
                      waiting_threads_ >= kFirstThreads + 16 * sent_threads_;
  return sent + (is_due ? send_all() : 0);
}

int LaunchQueue::flush() {
  const int sent = send_all();
  sent_threads_ = 0;
  return sent;
}

int LaunchQueue::send_all() {
  std::vector<Launch> launches = std::exchange(waiting_, {});
  sent_threads_ += std::exchange(waiting_threads_, 0);
  if (launches.size() <= 1) {
    for (const Launch& launch : launches) launch.send(stream_);
    return int(launches.size());
  }
  std::optional<Chain>& chain = chain_for(launches);
  chain ? chain->take(std::move(launches)) : void(chain.emplace(std::move(launches)));
  chain->send(stream_);
  return 1;
}

// For a common chain, it fills `launches` up.
std::optional<LaunchQueue::Chain>& LaunchQueue::chain_for(std::vector<Launch>& launches) {
  const bool starts_early = launches.back().starts_early;
  std::vector<const void*> kernels(launches.size());
  std::ranges::transform(launches, kernels.begin(), &Launch::kernel);
  if (sequences_.size() == kMostSequences) sequences_.clear();
  Sequence& sequence = sequences_[kernels];
  if (sequence.chain || ++sequence.sightings == kSightingsForOwnChain) return sequence.chain;
  // So that there are few lengths.
  const std::size_t step = greater<std::size_t>(std::bit_floor(launches.size()) / 2, 1);
  while (launches.size() % step != 0)
    launches.push_back({reinterpret_cast<const void*>(fill_chain), {std::byte{}}, 0, 1, 1, 0, starts_early});
  return common_[{launches.size(), starts_early}];
}

// Node by node, because no other thread may wait for the whole device while a stream is being captured.
LaunchQueue::Chain::Chain(std::vector<Launch> launches) : nodes_(launches.size()), launches_(std::move(launches)) {
  cudaGraph_t handle = nullptr;
  check(cudaGraphCreate(&handle, 0), "making a graph");
  graph_.reset(handle);
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const KernelNode node(launches_[index]);
    check(cudaGraphAddKernelNode(&nodes_[index], handle, nullptr, 0, &node), "making a graph");
    if (index > 0)
      check(connect(handle, nodes_[index - 1], nodes_[index], launches_[index].starts_early), "making a graph");
  }
  cudaGraphExec_t made = nullptr;
  check(cudaGraphInstantiate(&made, handle, 0), "making a graph");
  executable_.reset(made);
}

void LaunchQueue::Chain::take(std::vector<Launch> launches) {
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    if (launches[index] == launches_[index]) continue;
    const KernelNode node(launches[index]);
    check(cudaGraphExecKernelNodeSetParams(executable_.get(), nodes_[index], &node), "updating a graph");
    launches_[index] = std::move(launches[index]);
  }
}

void LaunchQueue::Chain::send(cudaStream_t stream) const {
  check(cudaGraphLaunch(executable_.get(), stream), "launching a graph");
}

}  // namespace volmatch::cuda
