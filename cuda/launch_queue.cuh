// Collects short launches, and sends a sequence of kernels that keeps coming back as one graph. A launch costs the host
// 3 microseconds, and new parameters for a graph's node a fifth of that.
#pragma once

#include <map>
#include <vector>

#include "cuda/check.cuh"

namespace volmatch::cuda {

/// Of a kernel that takes `parameters` and the index of its first block.
struct Launch {
  const void* kernel;
  std::vector<std::byte> parameters;
  std::int64_t first_block;
  unsigned blocks, threads, shared_bytes;
  bool starts_early;

  bool operator==(const Launch&) const = default;
  void send(cudaStream_t stream) const;
};

class LaunchQueue {
 public:
  explicit LaunchQueue(cudaStream_t stream) : stream_(stream) {}

  /// These return the number of launches that they made, where a graph is one.
  int add(Launch launch);
  /// Before anything else is put into the stream.
  int flush();

 private:
  struct Sequence {
    int sightings = 0;
    Owned<cudaGraph_t, cudaGraphDestroy> graph;
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable;
    std::vector<cudaGraphNode_t> nodes;
    std::vector<Launch> launches;  ///< As the executable has them.

    void make_graph(const std::vector<Launch>& given);
    void update_graph(std::vector<Launch> given);
  };

  int send_all();

  cudaStream_t stream_;
  std::vector<Launch> waiting_;
  std::int64_t waiting_threads_ = 0, sent_threads_ = 0;  ///< Both since the last flush.
  std::map<std::vector<const void*>, Sequence> sequences_;
};

}  // namespace volmatch::cuda
