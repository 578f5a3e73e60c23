// A file or a folder that takes its final name only when it is whole.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace volmatch::io {

/// Where `path` leads through symbolic links, whether or not a file is there.
std::filesystem::path final_target(const std::filesystem::path& path);

/// Whether `path` is a pipe, a device or an open descriptor such as /dev/stdout. These are written in place.
bool is_stream(const std::filesystem::path& path);

/// Every member throws OutputError.
class PendingFile {
 public:
  explicit PendingFile(const std::filesystem::path& path) : PendingFile(path, path) {}
  /// Messages call it `name`.
  PendingFile(const std::filesystem::path& path, std::filesystem::path name);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  /// Claims the space now, so that a full disk shows at once.
  void reserve(std::int64_t bytes);
  void append(std::span<const std::byte> bytes);
  void append(std::string_view text) { append(std::as_bytes(std::span(text))); }
  /// These three need a file that is no stream.
  void write_at(std::int64_t offset, std::span<const std::byte> bytes);
  void read_at(std::int64_t offset, std::span<std::byte> bytes) const;
  void overwrite_start(std::string_view text) { write_at(0, std::as_bytes(std::span(text))); }
  std::int64_t size() const { return size_; }
  void commit();

  /// Removes every unfinished file and folder, and stalls for ever whoever would start or finish one.
  static void discard_all();

 private:
  std::filesystem::path name_;
  std::filesystem::path target_;
  /// Empty for a stream, and once committed.
  std::filesystem::path temporary_;
  int descriptor_ = -1;
  std::int64_t size_ = 0;
};

/// Every member throws OutputError.
class PendingFolder {
 public:
  explicit PendingFolder(const std::filesystem::path& path);
  PendingFolder(const PendingFolder&) = delete;
  PendingFolder& operator=(const PendingFolder&) = delete;
  ~PendingFolder();

  /// A file within it, with the folders on the way there. Any thread may call this.
  PendingFile create(const std::filesystem::path& name) const;
  /// Removes the folder that had the name, with all that it holds.
  void commit();

 private:
  std::filesystem::path name_, target_, temporary_;
};

}  // namespace volmatch::io
