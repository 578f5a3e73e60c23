#include "io/write/pending_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <random>
#include <set>
#include <tuple>
#include <utility>

#include "core/errors.h"
#include "io/file_names.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;
/// An interrupted process ends only when the current call returns.
constexpr std::size_t kMaxCall = std::size_t{64} << 20;

struct Unfinished {
  std::mutex mutex;
  std::set<fs::path> files;
} unfinished;

const char* remedy_for(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
      return "Free some space, or write to another disk.";
    case EFBIG:
      return "Raise the file size limit, or write to another disk.";
    case ENOENT:
      return "Create its folder first.";
    case EISDIR:
      return "Give the name of a file.";
    case EACCES:
    case EPERM:
    case EROFS:
      return "Choose a file and a folder that are not read-only.";
    default:
      return "Choose another place.";
  }
}

[[noreturn]] void fail_to_write(const fs::path& name, int error) {
  throw OutputError(fmt::format("{}: it cannot be written ({}). {}", name.string(),
                                std::generic_category().message(error), remedy_for(error)));
}

fs::path temporary_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / fmt::format("volmatch-{:08x}{:08x}.partial", random(), random());
}

void discard(const fs::path& temporary) {
  const std::scoped_lock lock(unfinished.mutex);
  std::error_code ignored;
  fs::remove_all(temporary, ignored);
  unfinished.files.erase(temporary);
}

bool is_in_proc(const fs::path& path) { return path.string().starts_with("/proc/"); }

}  // namespace

fs::path final_target(const fs::path& path) {
  // What cannot be resolved is left for `open` to explain.
  std::error_code ignored;
  fs::path target = fs::absolute(path, ignored);
  for (int link = 0; link < kMaxLinks; ++link) {
    const fs::path folder = fs::canonical(target.parent_path(), ignored);
    if (folder.empty()) break;
    target = folder / target.filename();
    if (is_in_proc(target) || !fs::is_symlink(target, ignored)) break;
    target = folder / fs::read_symlink(target, ignored);
  }
  return target;
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || is_in_proc(final_target(path));
}

PendingFile::PendingFile(const fs::path& path, fs::path name) : name_(std::move(name)), target_(final_target(path)) {
  if (is_stream(path)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) fail_to_write(name_, errno);
    return;
  }
  struct stat earlier {};
  const bool replaces = stat(target_.c_str(), &earlier) == 0;
  if (replaces ? access(target_.c_str(), W_OK) != 0 : errno != ENOENT) fail_to_write(name_, errno);
  if (S_ISDIR(earlier.st_mode) || !target_.has_filename()) fail_to_write(name_, EISDIR);

  const fs::path temporary = temporary_beside(target_);
  const std::scoped_lock lock(unfinished.mutex);
  descriptor_ = open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (descriptor_ < 0) fail_to_write(name_, errno);
  temporary_ = *unfinished.files.insert(temporary).first;
  if (!replaces) return;
  // Anyone may keep the group, only root the owner, and some file systems have neither.
  std::ignore = fchown(descriptor_, geteuid() == 0 ? earlier.st_uid : uid_t(-1), earlier.st_gid);
  fchmod(descriptor_, earlier.st_mode & 0777);
}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) discard(temporary_);
}

void PendingFile::reserve(std::int64_t bytes) {
  if (temporary_.empty() || fallocate(descriptor_, 0, 0, bytes) == 0) return;
  if (errno == ENOSPC || errno == EDQUOT) fail_to_write(name_, errno);
}

void PendingFile::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), std::min(bytes.size(), kMaxCall));
    if (written < 0) fail_to_write(name_, errno);
    bytes = bytes.subspan(written);
    size_ += written;
  }
}

void PendingFile::write_at(std::int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), std::min(bytes.size(), kMaxCall), offset);
    if (written < 0) fail_to_write(name_, errno);
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void PendingFile::read_at(std::int64_t offset, std::span<std::byte> bytes) const {
  const ssize_t got = pread(descriptor_, bytes.data(), bytes.size(), offset);
  if (got != std::ssize(bytes)) fail_to_write(name_, got < 0 ? errno : EIO);
}

void PendingFile::commit() {
  // Network file systems report a full disk only now.
  if (close(std::exchange(descriptor_, -1)) != 0) fail_to_write(name_, errno);
  if (temporary_.empty()) return;
  const std::scoped_lock lock(unfinished.mutex);
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail_to_write(name_, errno);
  unfinished.files.erase(std::exchange(temporary_, {}));
}

void PendingFile::discard_all() {
  // Never unlocked: a writer that failed instead of waiting could end the process with an error of its own.
  unfinished.mutex.lock();
  std::error_code ignored;
  for (const fs::path& file : unfinished.files) fs::remove_all(file, ignored);
}

PendingFolder::PendingFolder(const fs::path& path) : name_(path), target_(final_target(without_final_slash(path))) {
  struct stat earlier {};
  const bool replaces = stat(target_.c_str(), &earlier) == 0;
  if (replaces ? access(target_.c_str(), W_OK) != 0 : errno != ENOENT) fail_to_write(name_, errno);
  const fs::path temporary = temporary_beside(target_);
  const std::scoped_lock lock(unfinished.mutex);
  if (mkdir(temporary.c_str(), 0777) != 0) fail_to_write(name_, errno);
  temporary_ = *unfinished.files.insert(temporary).first;
  if (replaces) chmod(temporary.c_str(), earlier.st_mode & 07777);
}

PendingFolder::~PendingFolder() { discard(temporary_); }

PendingFile PendingFolder::create(const fs::path& name) const {
  const fs::path file = temporary_ / name;
  {
    // Otherwise this could bring back a folder that has just been discarded.
    const std::scoped_lock lock(unfinished.mutex);
    std::error_code error;
    fs::create_directories(file.parent_path(), error);
    if (error) fail_to_write(name_, error.value());
  }
  return {file, name_};
}

void PendingFolder::commit() {
  const std::scoped_lock lock(unfinished.mutex);
  // The earlier folder gets the temporary name, and goes with the destructor.
  if (renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) return;
  // There is none, or the file system cannot exchange two names, as network file systems cannot.
  const fs::path aside = temporary_beside(target_);
  if (rename(target_.c_str(), aside.c_str()) != 0 && errno != ENOENT) fail_to_write(name_, errno);
  if (rename(temporary_.c_str(), target_.c_str()) != 0) {
    const int error = errno;
    rename(aside.c_str(), target_.c_str());
    fail_to_write(name_, error);
  }
  unfinished.files.erase(temporary_);
  temporary_ = *unfinished.files.insert(aside).first;
}

}  // namespace volmatch::io
