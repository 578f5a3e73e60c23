// libhdf5 trusts the structure of a file, so a damaged one can crash it, hang it or make it take all memory. It is
// therefore called only in child processes, which have limits and send what they have read.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace volmatch::io {

/// The child's end of the connection.
class Parent {
 public:
  explicit Parent(int socket);

  /// Sets the limits for what comes next. It may take these bytes of memory and the time to decode them, beyond what
  /// any step may take.
  void allow(std::int64_t bytes) const;
  /// Likewise for a walk through the structure of this file, which takes longer in a large one.
  void allow_walk_through(const std::filesystem::path& file) const;

  /// Each call is matched by one of ChildProcess with the same name.
  void bytes(std::span<const std::byte> bytes) const;
  template <class Plain>
  void value(const Plain& value) const {
    bytes(std::as_bytes(std::span(&value, 1)));
  }
  void text(std::string_view text) const;
  void texts(const std::vector<std::string>& texts) const;

  /// Has the parent's next call throw an InputError with this text.
  void refusal(std::string_view cause) const;

 private:
  void set_limits(std::int64_t bytes, std::int64_t seconds) const;
  void send_all(std::span<const std::byte> bytes) const;

  int socket_;
  std::int64_t inherited_bytes_;
};

class ChildProcess {
 public:
  /// `work` sees a copy of this process's memory. It must not wait for other threads, as TBB's loops do.
  explicit ChildProcess(const std::function<void(const Parent&)>& work);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// These throw InputError if the child has refused the file, or has died of it.
  void bytes(std::span<std::byte> target) const;
  template <class Plain>
  Plain value() const {
    Plain value{};
    bytes(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  std::string text() const;
  std::vector<std::string> texts() const;

 private:
  void receive_all(std::span<std::byte> target) const;

  int socket_ = -1;
  pid_t id_ = -1;
};

}  // namespace volmatch::io
