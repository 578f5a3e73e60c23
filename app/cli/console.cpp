#include "app/cli/console.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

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

void print(spdlog::level::level_enum level, const std::string& text) {
  const std::string message = io::printable_lines(text);
  const std::lock_guard lock(screen().mutex);
  screen().clear_bar();
  screen().log.log(level, message);
}

void show_progress(const std::string& activity, double share, double seconds_left) {
  const auto left = std::lround(seconds_left);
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

void detail(const std::string& message) { print(spdlog::level::debug, message); }
void note(const std::string& message) { print(spdlog::level::info, message); }
void warn(const std::string& message) { print(spdlog::level::warn, "volmatch: warning: " + message); }
void fail(const std::string& message) { print(spdlog::level::err, "volmatch: " + message); }

std::function<void(double)> progress(const std::string& activity) {
  if (!screen().log.should_log(spdlog::level::info)) return {};
  struct Times {
    /// From the first report on, so that reading the files does not count as slow progress.
    std::optional<Stopwatch> clock;
    double first_share = 0, shown_at = 0;
  };
  return [activity, times = std::make_shared<Times>()](double share) {
    if (!times->clock) *times = {Stopwatch(), share};
    const double elapsed = times->clock->seconds();
    const double interval = screen().is_terminal ? 0.1 : std::max(2.0, elapsed / 5);
    if (elapsed - times->shown_at < interval || share <= times->first_share) return;
    times->shown_at = elapsed;
    share = std::min(share, 1.0);
    show_progress(activity, share, elapsed * (1 - share) / (share - times->first_share));
  };
}

}  // namespace volmatch::app::console
