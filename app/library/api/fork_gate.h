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

/// Waits until all running calls have come to the gate, or a second at most, since one may be in a callback that
/// waits for the fork. If no call is running, it calls `when_idle`.
void close_fork_gate(void (*when_idle)());
void open_fork_gate();
/// For the child, which has none of the threads that ran calls.
void replace_fork_gate();

}  // namespace volmatch
