// Failures that the user can act on. Each has a kind, and a line or two that name the cause and the remedy.
#pragma once

#include <stdexcept>

#include "core/message.h"

namespace volmatch {

enum class ErrorKind { kUsage, kInput, kOutput, kDevice };

/// `what` names settings in plain words. A client words `message` its own way.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, Message message)
      : std::runtime_error(message.text()), kind_(kind), message_(std::move(message)) {}
  ErrorKind kind() const { return kind_; }
  const Message& message() const { return message_; }

 private:
  ErrorKind kind_;
  Message message_;
};

template <ErrorKind Kind>
struct ErrorOf : Error {
  /// Takes the parts of a Message.
  template <class... Parts>
  explicit ErrorOf(const Parts&... parts) : Error(Kind, Message(parts...)) {}
};

using UsageError = ErrorOf<ErrorKind::kUsage>;
using InputError = ErrorOf<ErrorKind::kInput>;
using OutputError = ErrorOf<ErrorKind::kOutput>;
/// No such device, a device fault, or too little memory on the device or the host.
using DeviceError = ErrorOf<ErrorKind::kDevice>;

/// The exception that is being handled, as an Error.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::kDevice, "out of host memory"};
  } catch (const std::exception& error) {
    return {ErrorKind::kDevice, {"the system failed: ", error.what()}};
  }
}

}  // namespace volmatch
