// How a job ends: the status in its summary, and that of the program.
#pragma once

#include "core/errors.h"

namespace volmatch {

enum class ExitStatus {
  kDone = 0,
  kDifferent = 1,
  kUsage = 2,
  kInput = 3,
  kOutput = 4,
  kDevice = 5,
  kNoMatch = 6,
};

inline ExitStatus status_of(const Error& error) {
  // clang-format off
  switch (error.kind()) {
    case ErrorKind::kUsage: return ExitStatus::kUsage;
    case ErrorKind::kInput: return ExitStatus::kInput;
    case ErrorKind::kOutput: return ExitStatus::kOutput;
    default: return ExitStatus::kDevice;
  }
  // clang-format on
}

}  // namespace volmatch
