// Compresses on all cores into one ordinary stream, as pigz does.
#pragma once

#include <functional>
#include <vector>

#include "io/write/pending_file.h"

namespace volmatch::io {

enum class Wrapper { kGzip, kZlib };

/// Returns the bytes of piece `index`, using `scratch` if they are not in memory as such. Called from many threads.
using PieceSource = std::function<std::span<const std::byte>(std::int64_t index, std::vector<std::byte>& scratch)>;

void append_deflated(PendingFile& file, Wrapper wrapper, std::int64_t pieces, const PieceSource& source);

}  // namespace volmatch::io
