// What the library throws. What a source, a sink or a callback throws passes through it unchanged.
#pragma once

#include <stdexcept>

#include "volmatch/export.h"

namespace volmatch::api {

/// `what` names the cause and the remedy.
struct VOLMATCH_EXPORT Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A volume, a transform or an option cannot be used.
struct VOLMATCH_EXPORT InputError : Error {
  using Error::Error;
};

/// The fault lies in an option, and not in the data.
struct VOLMATCH_EXPORT UsageError : InputError {
  using InputError::InputError;
};

/// A file cannot be written. One that was there is left as it was.
struct VOLMATCH_EXPORT OutputError : Error {
  using Error::Error;
};

/// No such device, a device fault, or too little memory on the device or the host.
struct VOLMATCH_EXPORT DeviceError : Error {
  using Error::Error;
};

/// The call's stop token asked for it.
struct VOLMATCH_EXPORT Cancelled : Error {
  using Error::Error;
};

}  // namespace volmatch::api
