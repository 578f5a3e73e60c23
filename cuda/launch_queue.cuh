// Collects short launches, and sends them together as one graph. Making a graph costs three times what its launches
// would, so most go through a few common chains, whose nodes are given their kernels anew each time. A sequence of
// kernels that keeps coming back gets a chain of its own, in which little changes.
#pragma once

#include <map>
#include <optional>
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
  class Chain {
   public:
    explicit Chain(std::vector<Launch> launches);
    void take(std::vector<Launch> launches);
    void send(cudaStream_t stream) const;

   private:
    Owned<cudaGraph_t, cudaGraphDestroy> graph_;
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
    std::vector<cudaGraphNode_t> nodes_;
    std::vector<Launch> launches_;  ///< As the executable has them.
  };
  struct Sequence {
    int sightings = 0;
    std::optional<Chain> chain;
  };

  int send_all();
  std::optional<Chain>& chain_for(std::vector<Launch>& launches);

  cudaStream_t stream_;
  std::vector<Launch> waiting_;                          ///< All but the first start early, or none does.
  std::int64_t waiting_threads_ = 0, sent_threads_ = 0;  ///< Both since the last flush.
  std::map<std::vector<const void*>, Sequence> sequences_;
  std::map<std::pair<std::size_t, bool>, std::optional<Chain>> common_;  ///< By length, and whether they start early.
};

}  // namespace volmatch::cuda
