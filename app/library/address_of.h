// Hands an optional value to a function that takes a pointer, which may be null.
#pragma once

namespace volmatch {

template <class Optional>
auto* address_of(Optional& value) {
  return value ? &*value : nullptr;
}

}  // namespace volmatch
