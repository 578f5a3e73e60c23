// Failures that the user can act on. `main` prints the message, one or two lines, and exits with the status.
#pragma once

#include <stdexcept>
#include <string>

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

class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

template <ExitStatus Status>
struct ErrorWith : Error {
  explicit ErrorWith(const std::string& message) : Error(Status, message) {}
};

using UsageError = ErrorWith<ExitStatus::kUsage>;
using InputError = ErrorWith<ExitStatus::kInput>;
using OutputError = ErrorWith<ExitStatus::kOutput>;
/// No such device, a device fault, or too little memory on the device or the host.
using DeviceError = ErrorWith<ExitStatus::kDevice>;

/// The exception that is being handled, as an Error.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ExitStatus::kDevice, "out of host memory"};
  } catch (const std::exception& error) {
    return {ExitStatus::kDevice, std::string("the system failed: ") + error.what()};
  }
}

}  // namespace volmatch
