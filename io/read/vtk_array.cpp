#include "io/read/vtk_array.h"

extern "C" {
#include <b64/cdecode.h>
}

#include <cstring>
#include <limits>

#include "io/read/byte_source.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

std::string letters_at(const std::filesystem::path& file, std::int64_t offset, std::int64_t count) {
  std::string letters(count, '\0');
  ByteSource(file, offset, false).read(std::as_writable_bytes(std::span(letters)));
  return letters;
}

/// Each three bytes become four letters, and the last group is padded.
std::int64_t base64_letters(std::int64_t bytes) { return divide_up<std::int64_t>(bytes, 3) * 4; }

}  // namespace

VtkArray::VtkArray(const VtkStorage& storage, VtkStream stream) : storage_(storage), stream_(stream) {
  if (storage.compression == Compression::kNone) {
    bytes_ = read_counts(0, 1)[0];
    blocks_ = {pass_counts(1)};
    require_capacity(bytes_, stream_capacity() - blocks_[0]);
    return;
  }
  const std::vector<std::int64_t> counts = read_counts(0, 3);
  block_bytes_ = counts[1];
  const std::int64_t blocks = counts[0], last_bytes = counts[2] == 0 ? block_bytes_ : counts[2];
  if (blocks == 0 || block_bytes_ == 0 || last_bytes > block_bytes_ || block_bytes_ > std::numeric_limits<int>::max())
    refuse_damaged("its table of compressed blocks is corrupt");
  const std::vector<std::int64_t> sizes = read_counts(3, blocks);
  blocks_ = {pass_counts(3 + blocks)};
  const std::int64_t capacity = stream_capacity();
  for (const std::int64_t size : sizes) {
    const std::int64_t plain = std::ssize(blocks_) == blocks ? last_bytes : block_bytes_;
    require_capacity(size, capacity - blocks_.back());
    require_capacity(plain, size * kMaxDeflateRatio);
    blocks_.push_back(blocks_.back() + size);
    bytes_ += plain;
  }
}

std::optional<std::int64_t> VtkArray::raw_offset() const {
  return block_bytes_ == 0 && !stream_.is_base64 ? std::optional(stream_.start + blocks_[0]) : std::nullopt;
}

void VtkArray::read(std::int64_t first, std::span<std::byte> target) const {
  if (block_bytes_ == 0) return read_stream(blocks_[0] + first, target);
  std::vector<std::byte> packed, plain;
  while (!target.empty()) {
    const std::int64_t block = first / block_bytes_, within = first % block_bytes_;
    packed.resize(blocks_[block + 1] - blocks_[block]);
    plain.resize(std::min(block_bytes_, bytes_ - block * block_bytes_));
    read_stream(blocks_[block], packed);
    decompress(storage_.compression, packed, plain);
    const std::int64_t bytes = std::min(std::ssize(target), std::ssize(plain) - within);
    std::memcpy(target.data(), &plain[within], bytes);
    target = target.subspan(bytes);
    first += bytes;
  }
}

std::int64_t VtkArray::stream_capacity() const {
  const std::int64_t left = std::int64_t(std::filesystem::file_size(storage_.file)) - stream_.start;
  return stream_.is_base64 ? left / 4 * 3 : left;
}

void VtkArray::read_stream(std::int64_t first, std::span<std::byte> target) const {
  if (!stream_.is_base64) return ByteSource(storage_.file, stream_.start + first, false).read(target);
  const std::int64_t before = first % 3, wanted = before + std::ssize(target);
  const std::string letters = letters_at(storage_.file, stream_.start + first / 3 * 4, base64_letters(wanted));
  std::string bytes(letters.size(), '\0');
  base64_decodestate state;
  base64_init_decodestate(&state);
  if (base64_decode_block(letters.data(), int(letters.size()), bytes.data(), &state) < wanted)
    refuse_damaged("its base64 text is truncated, or has other letters in it");
  std::copy_n(reinterpret_cast<const std::byte*>(&bytes[before]), target.size(), target.begin());
}

std::vector<std::int64_t> VtkArray::read_counts(std::int64_t first, std::int64_t number) const {
  const auto read_as = [&]<class Count>(Count, PixelType type) {
    require_capacity((first + number) * size_of(type), stream_capacity());
    std::vector<Count> stored(number);
    const std::span<std::byte> target = std::as_writable_bytes(std::span(stored));
    read_stream(first * size_of(type), target);
    if (storage_.swap_bytes) swap_bytes(target, type);
    std::vector<std::int64_t> counts;
    counts.reserve(number);
    for (const Count count : stored) counts.push_back(as_count(double(count)));
    return counts;
  };
  return storage_.has_long_counts ? read_as(std::uint64_t{}, PixelType::kUint64)
                                  : read_as(std::uint32_t{}, PixelType::kUint32);
}

std::int64_t VtkArray::pass_counts(std::int64_t number) {
  const std::int64_t bytes = number * (storage_.has_long_counts ? 8 : 4);
  // Some writers encode the counts and the values together, and others each by itself. Padding shows the latter.
  if (!stream_.is_base64 || letters_at(storage_.file, stream_.start + base64_letters(bytes) - 1, 1) != "=")
    return bytes;
  stream_.start += base64_letters(bytes);
  return 0;
}

}  // namespace volmatch::io
