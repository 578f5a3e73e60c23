#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <thread>

#include "app/cli/client.h"
#include "app/cli/command_line.h"
#include "app/cli/console.h"
#include "app/library/jobs/wording.h"
#include "io/output_file.h"
#include "volmatch/errors.h"

namespace volmatch::app {
namespace {

/// One thread takes these signals, so no computation has to look for them. Call it before any other thread starts.
void stop_cleanly_on_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  // Schedulers warn of a time limit with the last four.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU, SIGALRM}) {
    // nohup asks to outlive the terminal, and a job script may ask to outlive a warning.
    if (std::signal(signal, SIG_DFL) == SIG_IGN && signal != SIGINT && signal != SIGTERM) {
      std::signal(signal, SIG_IGN);
    } else {
      sigaddset(&signals, signal);
    }
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit is then an ordinary write error.
  std::signal(SIGPIPE, SIG_IGN);  // The work goes on when nobody reads its messages any more.
  std::thread([signals] {
    int signal = 0;
    sigwait(&signals, &signal);
    io::discard_unfinished_outputs();
    console::fail("interrupted");
    // Dying of the signal itself also stops a shell loop around this program.
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(signal);
  }).detach();
}

/// As any filter does, so that `volmatch info | head` is no error.
void die_if_nobody_reads_the_results() {
  pollfd output{STDOUT_FILENO, 0, 0};
  if (std::ferror(stdout) == 0 || poll(&output, 1, 0) != 1 || (output.revents & POLLERR) == 0) return;
  std::signal(SIGPIPE, SIG_DFL);
  std::raise(SIGPIPE);
}

[[noreturn]] void finish(ExitStatus status) {
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    die_if_nobody_reads_the_results();
    console::fail("cannot write to standard output");
    status = ExitStatus::kOutput;
  }
  // The system frees gigabytes and a GPU context faster than destructors do.
  std::_Exit(int(status));
}

ExitStatus run(int argc, char** argv) {
  CommonOptions common;
  const std::unique_ptr<Command> command = parse_command_line(argc, argv, common);
  if (!command) return ExitStatus::kDone;
  connect_to_console(common);
  finish(command->run(common));
}

ExitStatus status_of(const api::Error& error) {
  if (dynamic_cast<const api::UsageError*>(&error) != nullptr) return ExitStatus::kUsage;
  if (dynamic_cast<const api::InputError*>(&error) != nullptr) return ExitStatus::kInput;
  return dynamic_cast<const api::OutputError*>(&error) != nullptr ? ExitStatus::kOutput : ExitStatus::kDevice;
}

[[noreturn]] void fail_with(const std::string& message, ExitStatus status) {
  die_if_nobody_reads_the_results();
  console::fail(message);
  finish(status);
}

}  // namespace
}  // namespace volmatch::app

int main(int argc, char** argv) {
  using namespace volmatch;
  try {
    app::stop_cleanly_on_signals();
    app::finish(app::run(argc, argv));
  } catch (const api::Error& error) {
    app::fail_with(error.what(), app::status_of(error));
  } catch (...) {
    const Error error = current_error();
    app::fail_with(worded(error.message(), Wording::kCommandLine), status_of(error));
  }
}
