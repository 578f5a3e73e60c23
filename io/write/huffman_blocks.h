// Deflate (RFC 1951) without the search for repeats, which finds next to nothing in measured or computed floats.
// zlib's own modes for that, Z_RLE and Z_HUFFMAN_ONLY, give the same size and take ten times as long.
#pragma once

#include <span>
#include <vector>

namespace volmatch::io {

/// Whether a search would pay: many 4-byte words were there shortly before, and not just as their neighbour.
bool has_repeats(std::span<const std::byte> plain);

/// Codes single bytes and runs of a 4-byte word, in blocks that are not final and end on a byte boundary.
/// The result lies in `buffer`.
std::span<const std::byte> huffman_blocks(std::span<const std::byte> plain, std::vector<std::byte>& buffer);

}  // namespace volmatch::io
