// Reads the voxels of bricks before they are needed. Bricks that follow each other along x are read together, since a
// file gives whole rows far faster than parts of them.
#pragma once

#include <array>
#include <future>
#include <map>
#include <mutex>

#include "core/registration/large/brick.h"

namespace volmatch {

/// Any thread may call it.
class BrickFeed {
 public:
  /// It holds at most `most_bytes` of each volume for the bricks at work, and as much for the next.
  BrickFeed(const LargePair& pair, const std::vector<Tile>& bricks, std::int64_t most_bytes);

  /// The same pair, once it has the brick's voxels in memory.
  LargePair pair_for(std::size_t brick);
  /// For when all earlier bricks are done: drops their voxels, and begins on those that come next.
  void look_ahead_from(std::size_t brick);

 private:
  struct Group {
    Box fixed, moving;  ///< In the sources' voxels.
  };
  using Buffers = std::array<HostMemory, 2>;
  struct Scans {
    Scan fixed, moving;
    Buffers buffers;
  };
  using Reading = std::shared_future<std::unique_ptr<Scans>>;

  Reading reading_of(std::size_t group);

  const LargePair& pair_;
  std::vector<Group> groups_;
  std::vector<std::size_t> group_of_brick_;
  std::mutex mutex_;
  Buffers spare_;                            ///< Of a group that is done. Fresh pages would cost more than the reading.
  std::map<std::size_t, Reading> readings_;  ///< Last, since each waits for its thread when it is destroyed.
};

}  // namespace volmatch
