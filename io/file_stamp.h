// Tells whether a file is still the one that it was.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>

namespace volmatch::io {

class FileStamp {
 public:
  explicit FileStamp(std::filesystem::path path) : path_(std::move(path)), state_(current_state()) {}

  const std::filesystem::path& path() const { return path_; }
  /// Whether it has been replaced, written to or removed. A folder counts only as replaced, since outputs may go into
  /// it.
  bool has_changed() const { return current_state() != state_; }

 private:
  using State = std::array<std::int64_t, 4>;
  State current_state() const;

  std::filesystem::path path_;
  State state_;
};

}  // namespace volmatch::io
