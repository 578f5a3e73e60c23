// Compresses on all cores into one ordinary stream, as pigz does, or into a stream for each piece.
#pragma once

#include <functional>
#include <vector>

#include "io/write/pending_file.h"

namespace volmatch::io {

enum class Wrapper { kGzip, kZlib };

/// Returns the bytes of piece `index`, using `scratch` if they are not in memory as such. Called from many threads.
using PieceSource = std::function<std::span<const std::byte>(std::int64_t index, std::vector<std::byte>& scratch)>;

void append_deflated(PendingFile& file, Wrapper wrapper, std::int64_t pieces, const PieceSource& source);

/// Makes each piece a zlib stream of its own, and returns their sizes.
std::vector<std::int64_t> append_zlib_blocks(PendingFile& file, std::int64_t pieces, const PieceSource& source);

}  // namespace volmatch::io
