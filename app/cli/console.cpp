#include "app/cli/console.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "app/cli/wording.h"
#include "app/library/jobs/stopwatch.h"
#include "io/printable.h"

namespace volmatch::app::console {
namespace {

struct Screen {
  spdlog::logger log{"volmatch", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  std::mutex mutex;
  bool is_terminal = isatty(STDERR_FILENO) != 0;
  bool shows_bar = false;

  Screen() { log.set_pattern("%v"); }

  void clear_bar() {
    if (std::exchange(shows_bar, false)) std::fputs("\r\033[K", stderr);
  }
};

Screen& screen() {
  static Screen instance;
  return instance;
}

void print(spdlog::level::level_enum level, const Message& unworded) {
  const std::string message = io::printable_lines(worded(unworded));
  const std::lock_guard lock(screen().mutex);
  screen().clear_bar();
  screen().log.log(level, message);
}

void show_progress(const std::string& activity, double share, double elapsed) {
  const auto left = std::lround(elapsed * (1 - share) / share);
  const std::string text = fmt::format("{:3.0f}%, {}:{:02} left", 100 * share, left / 60, left % 60);
  if (!screen().is_terminal) return note(activity + ": " + text);
  constexpr int kWidth = 30;
  const std::lock_guard lock(screen().mutex);
  fmt::print(stderr, "\r{} [{:<{}}] {}\033[K", activity, std::string(std::size_t(share * kWidth), '#'), kWidth, text);
  screen().shows_bar = true;
}

}  // namespace

void set_up(bool quiet, bool verbose) {
  screen().log.set_level(quiet ? spdlog::level::warn : verbose ? spdlog::level::debug : spdlog::level::info);
}

void detail(const Message& message) { print(spdlog::level::debug, message); }
void note(const Message& message) { print(spdlog::level::info, message); }
void warn(const Message& message) { print(spdlog::level::warn, {"volmatch: warning: ", message}); }
void fail(const Message& message) { print(spdlog::level::err, {"volmatch: ", message}); }

Progress progress(const std::string& activity) {
  if (!screen().log.should_log(spdlog::level::info)) return {};
  // Copies of a Progress share the time of the last report.
  return Progress([activity, clock = Stopwatch(), shown_at = std::make_shared<double>(0)](double share) {
    const double elapsed = clock.seconds();
    const double interval = screen().is_terminal ? 0.1 : std::max(2.0, elapsed / 5);
    if (elapsed - *shown_at < interval || share <= 0) return;
    *shown_at = elapsed;
    show_progress(activity, std::min(share, 1.0), elapsed);
  });
}

}  // namespace volmatch::app::console
