#include "app/cli/console.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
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
  struct Report {
    double share = 0, seconds = 0;
  };
  // Copies of the listener share these.
  const auto first = std::make_shared<Report>(), shown = std::make_shared<Report>();
  return [activity, clock = Stopwatch(), first, shown](double share) {
    const Report now{std::min(share, 1.0), clock.seconds()};
    // Once it can be, the pace is measured from the first report, which leaves out the time for reading the files.
    const Report since = now.share > first->share ? *first : Report();
    if (first->share == 0) *first = now;
    const double interval = screen().is_terminal ? 0.1 : std::max(2.0, now.seconds / 5);
    if (now.seconds - shown->seconds < interval || now.share <= 0) return;
    *shown = now;
    show_progress(activity, now.share, (now.seconds - since.seconds) * (1 - now.share) / (now.share - since.share));
  };
}

}  // namespace volmatch::app::console
