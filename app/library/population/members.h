// The volumes that a template is made of.
#pragma once

#include <mutex>

#include "app/library/batch/workers.h"
#include "app/library/jobs/input_volume.h"

namespace volmatch {

struct Member {
  /// Its place in the user's list.
  std::size_t place;
  InputVolume input;

  /// These need `Members::look`. The checksum is that of the voxels and their grid, whatever their file's format.
  std::string checksum{};
  double padding = kMissing;
  /// The space that it takes without its padding. It is 0 for a blank volume.
  double size = 0;
};

class Members {
 public:
  /// Reads all headers, and brings them to the longest of their units.
  Members(const std::vector<Input>& inputs, const JobOptions& options);

  /// Reads each volume once, and then puts them in the order of their checksums. So the order of the user's list
  /// changes no byte of a sum over them.
  void look(const Workers& workers);

  std::size_t size() const { return members_.size(); }
  const Member& operator[](std::size_t index) const { return members_[index]; }
  const std::vector<Member>& all() const { return members_; }
  const Reading& reading() const { return reading_; }
  /// Any thread may call this. Throws InputError if its file has changed.
  Volume read(std::size_t index) const;

 private:
  Reading reading_;
  std::stop_token stop_;
  std::vector<Member> members_;
  /// Set if a member is a caller's lazy array, which only one thread may read at a time.
  bool reads_in_turn_ = false;
  mutable std::mutex turn_;
};

}  // namespace volmatch
