#include "io/read/hdf5/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

#include "core/control_groups.h"
#include "io/read/refusal.h"

namespace volmatch::io {
namespace {

/// What any step may take. The seconds are the processor's, so a slow disk or a busy machine does not count.
constexpr std::int64_t kStepBytes = 256 << 20, kStepSeconds = 2;
/// Far below the pace of any of the library's filters.
constexpr std::int64_t kDecodedBytesPerSecond = 4 << 20;
/// The structure is a small share of a file.
constexpr std::int64_t kWalkedBytesPerSecond = 32 << 20;
constexpr std::size_t kLongestText = 1 << 20;

/// It comes before each message.
enum class Mark : std::uint8_t { kBytes, kRefusal };

[[noreturn]] void refuse_for_death() {
  refuse_damaged("it is damaged: the HDF5 library crashed on it, hung, or took too much memory");
}

/// A fault then ends the child in silence, whatever handlers the program has, and leaves no core file.
void prepare_to_die() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF}) {
    std::signal(signal, SIG_DFL);
    sigaddset(&signals, signal);
  }
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  prctl(PR_SET_DUMPABLE, 0);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

/// It ends without destructors or flushes, which belong to the parent.
[[noreturn]] void run_as_child(int socket, const std::function<void(const Parent&)>& work) try {
  const Parent parent(socket);
  prepare_to_die();
  parent.allow(0);
  try {
    work(parent);
  } catch (const InputError& error) {
    parent.refusal(error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    parent.refusal(fmt::format("{} cannot be read ({}). Check the path and its permissions.", error.path1().string(),
                               error.code().message()));
  }
  _exit(0);
} catch (...) {
  _exit(1);
}

}  // namespace

Parent::Parent(int socket)
    : socket_(socket), inherited_bytes_(kernel_figure("/proc/self/status", "VmSize:").value_or(0) * 1024) {}

void Parent::allow(std::int64_t bytes) const { set_limits(bytes, bytes / kDecodedBytesPerSecond); }

void Parent::allow_walk_through(const std::filesystem::path& file) const {
  set_limits(0, std::int64_t(std::filesystem::file_size(file)) / kWalkedBytesPerSecond);
}

void Parent::set_limits(std::int64_t bytes, std::int64_t seconds) const {
  rlimit memory{};
  getrlimit(RLIMIT_AS, &memory);
  memory.rlim_cur = std::min<rlim_t>(inherited_bytes_ + kStepBytes + bytes, memory.rlim_max);
  if (inherited_bytes_ > 0) setrlimit(RLIMIT_AS, &memory);
  const itimerval timer{.it_interval = {}, .it_value = {kStepSeconds + seconds, 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

void Parent::send_all(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    // Nobody is listening any more.
    if (sent < 0) _exit(0);
    bytes = bytes.subspan(sent);
  }
}

void Parent::bytes(std::span<const std::byte> bytes) const {
  send_all(std::array{std::byte(Mark::kBytes)});
  send_all(bytes);
}

void Parent::text(std::string_view text) const {
  value(text.size());
  bytes(std::as_bytes(std::span(text)));
}

void Parent::texts(const std::vector<std::string>& texts) const {
  value(texts.size());
  for (const std::string& each : texts) text(each);
}

void Parent::refusal(std::string_view cause) const {
  send_all(std::array{std::byte(Mark::kRefusal)});
  text(cause);
}

ChildProcess::ChildProcess(const std::function<void(const Parent&)>& work) {
  // If another child inherited this one's end of the connection, its death would go unnoticed.
  static std::mutex starting;
  const std::scoped_lock lock(starting);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "connecting to the HDF5 reader");
  socket_ = ends[0];
  id_ = fork();
  const int error = errno;
  close(ends[id_ == 0 ? 0 : 1]);
  if (id_ == 0) run_as_child(ends[1], work);
  if (id_ > 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category(), "starting the HDF5 reader");
}

ChildProcess::~ChildProcess() {
  // Unlike closing, this reaches the child even though later ones have inherited the socket.
  shutdown(socket_, SHUT_RDWR);
  close(socket_);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

void ChildProcess::receive_all(std::span<std::byte> target) const {
  while (!target.empty()) {
    const ssize_t got = TEMP_FAILURE_RETRY(recv(socket_, target.data(), target.size(), MSG_WAITALL));
    if (got <= 0) refuse_for_death();
    target = target.subspan(got);
  }
}

void ChildProcess::bytes(std::span<std::byte> target) const {
  std::byte mark{};
  receive_all({&mark, 1});
  if (Mark(mark) == Mark::kRefusal) throw InputError(text());
  receive_all(target);
}

std::string ChildProcess::text() const {
  const auto size = value<std::size_t>();
  if (size > kLongestText) refuse_for_death();
  std::string text(size, '\0');
  bytes(std::as_writable_bytes(std::span(text)));
  return text;
}

std::vector<std::string> ChildProcess::texts() const {
  std::vector<std::string> texts;
  for (auto left = value<std::size_t>(); left > 0; --left) texts.push_back(text());
  return texts;
}

}  // namespace volmatch::io
