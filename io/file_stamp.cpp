#include "io/file_stamp.h"

#include <sys/stat.h>

namespace volmatch::io {

FileStamp::State FileStamp::current_state() const {
  struct stat status {};
  if (stat(path_.c_str(), &status) != 0) return {};
  // The device's number is left out, since it changes when a network file system is mounted again.
  if (S_ISDIR(status.st_mode)) return {std::int64_t(status.st_ino)};
  return {std::int64_t(status.st_ino), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace volmatch::io
