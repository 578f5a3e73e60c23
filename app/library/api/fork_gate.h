// Holds the library's calls still while the process forks, so that the child inherits no lock that a thread holds.
#pragma once

namespace volmatch {

struct ForkGate;

/// Counts a call as running while it lives. It starts only once the gate is open.
class RunningCall {
 public:
  RunningCall();
  RunningCall(const RunningCall&) = delete;
  RunningCall& operator=(const RunningCall&) = delete;
  ~RunningCall();

 private:
  ForkGate& gate_;
};

/// For a running call, between two pieces of work.
void wait_while_forking();

/// Gives running calls a second to end, and then calls `when_idle`. Longer calls get another second to reach
/// `wait_while_forking`, and no more, since one may be in a callback that waits for the fork.
void close_fork_gate(void (*when_idle)());
void open_fork_gate();
/// For the child, which has none of the threads that ran calls.
void replace_fork_gate();

}  // namespace volmatch
