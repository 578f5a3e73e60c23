// How readers turn a file down: they give the cause and the remedy, and the path is added at the top.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <string>

#include "core/errors.h"

namespace volmatch::io {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
  throw InputError(fmt::format(cause, std::forward<Arguments>(arguments)...));
}

[[noreturn]] inline void refuse_damaged(std::string_view evidence) {
  refuse("{}. Copy or export the file again.", evidence);
}

/// Refuses all but a regular file with something in it.
void require_file(const std::filesystem::path& path);

/// Call while handling an exception. A refusal or a system error becomes an InputError that starts with `path`.
[[noreturn]] void rethrow_naming(const std::filesystem::path& path);

}  // namespace volmatch::io
