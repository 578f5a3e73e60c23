#include <algorithm>
#include <utility>

#include "cuda/launch_queue.cuh"

namespace volmatch::cuda {
namespace {

/// The card may be idle after a flush, so launches go as soon as they would keep it busy while the next are collected.
constexpr std::int64_t kFirstThreads = 1'500'000;
constexpr std::size_t kMostNodes = 96;
/// Making a graph costs as much as three runs without one.
constexpr int kSightingsForGraph = 3;
constexpr std::size_t kMostSequences = 1024;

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
  waiting_threads_ += std::int64_t{launch.blocks} * launch.threads;
  waiting_.push_back(std::move(launch));
  const bool is_due = waiting_.size() == kMostNodes || waiting_threads_ >= kFirstThreads + 16 * sent_threads_;
  return is_due ? send_all() : 0;
}

int LaunchQueue::flush() {
  const int sent = send_all();
  sent_threads_ = 0;
  return sent;
}

int LaunchQueue::send_all() {
  std::vector<Launch> launches = std::exchange(waiting_, {});
  sent_threads_ += std::exchange(waiting_threads_, 0);
  if (launches.empty()) return 0;
  std::vector<const void*> kernels(launches.size());
  std::ranges::transform(launches, kernels.begin(), &Launch::kernel);
  if (sequences_.size() == kMostSequences) sequences_.clear();
  Sequence& sequence = sequences_[kernels];
  if (!sequence.executable && (launches.size() == 1 || ++sequence.sightings < kSightingsForGraph)) {
    for (const Launch& launch : launches) launch.send(stream_);
    return int(launches.size());
  }
  sequence.executable ? sequence.update_graph(std::move(launches)) : sequence.make_graph(launches);
  check(cudaGraphLaunch(sequence.executable.get(), stream_), "launching a graph");
  return 1;
}

// Node by node, because no other thread may wait for the whole device while a stream is being captured.
void LaunchQueue::Sequence::make_graph(const std::vector<Launch>& given) {
  cudaGraph_t handle = nullptr;
  check(cudaGraphCreate(&handle, 0), "making a graph");
  graph.reset(handle);
  launches = given;
  nodes.resize(launches.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const KernelNode node(launches[index]);
    check(cudaGraphAddKernelNode(&nodes[index], handle, nullptr, 0, &node), "making a graph");
    if (index > 0)
      check(connect(handle, nodes[index - 1], nodes[index], launches[index].starts_early), "making a graph");
  }
  cudaGraphExec_t made = nullptr;
  check(cudaGraphInstantiate(&made, handle, 0), "making a graph");
  executable.reset(made);
}

void LaunchQueue::Sequence::update_graph(std::vector<Launch> given) {
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (given[index] == launches[index]) continue;
    const KernelNode node(given[index]);
    check(cudaGraphExecKernelNodeSetParams(executable.get(), nodes[index], &node), "updating a graph");
    launches[index] = std::move(given[index]);
  }
}

}  // namespace volmatch::cuda
