// What the rounds of a template keep for later: in files, so that memory does not grow and a killed run can go on, or
// else in memory.
#pragma once

#include <map>
#include <mutex>

#include "app/library/jobs/job_options.h"
#include "app/library/jobs/summary.h"

namespace volmatch {

/// Any thread may use it, each for names of its own.
class Scratch {
 public:
  struct Entry {
    /// Of floats.
    std::shared_ptr<const Volume> volume;
    /// JSON, for the caller.
    std::string notes{};
  };

  /// `folder` is the output folder, or empty. Files of another `request` are never read.
  Scratch(const Path& folder, std::string request);

  /// A file is replaced whole or not at all. Throws OutputError.
  void put(const std::string& name, const Entry& entry);
  /// Nothing if there is none, or if it is damaged.
  std::optional<Entry> find(const std::string& name) const;
  /// Like `find`, but throws OutputError if the entry is missing or damaged.
  Entry get(const std::string& name) const;
  /// Removes all files, also those of other requests.
  void clear();

 private:
  Path file_of(const std::string& name) const { return folder_ / (request_ + "_" + name); }

  Path folder_;
  std::string request_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> held_;
};

}  // namespace volmatch
