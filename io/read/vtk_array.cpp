#include "io/read/vtk_array.h"

#include <utility>

#include "io/read/byte_source.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

template <class Count>
std::vector<std::int64_t> read_counts(const VtkStorage& storage, std::int64_t& at, std::int64_t number) {
  const auto bytes = number * std::int64_t{sizeof(Count)};
  require_capacity(bytes, std::int64_t(std::filesystem::file_size(storage.file)) - at);
  std::vector<Count> stored(number);
  const std::span<std::byte> target = std::as_writable_bytes(std::span(stored));
  ByteSource(storage.file, std::exchange(at, at + bytes), false).read(target);
  if (storage.swap_bytes) swap_bytes(target, sizeof(Count) == 8 ? PixelType::kUint64 : PixelType::kUint32);
  std::vector<std::int64_t> counts;
  counts.reserve(number);
  for (const Count count : stored) counts.push_back(as_count(double(count)));
  return counts;
}

}  // namespace

VtkArray::VtkArray(const VtkStorage& storage, std::int64_t offset) : storage_(storage) {
  const auto file_size = std::int64_t(std::filesystem::file_size(storage.file));
  std::int64_t at = storage.start + offset;
  const auto next_counts = [&](std::int64_t number) {
    return (storage.has_long_counts ? read_counts<std::uint64_t> : read_counts<std::uint32_t>)(storage, at, number);
  };
  if (!storage.deflated) {
    bytes_ = block_bytes_ = next_counts(1)[0];
    blocks_ = {at};
    require_capacity(bytes_, file_size - at);
    return;
  }
  const std::vector<std::int64_t> counts = next_counts(3);
  block_bytes_ = counts[1];
  const std::int64_t blocks = counts[0], last_bytes = counts[2] == 0 ? block_bytes_ : counts[2];
  if (blocks == 0 || block_bytes_ == 0 || last_bytes > block_bytes_)
    refuse_damaged("its table of compressed blocks is corrupt");
  for (const std::int64_t size : next_counts(blocks)) {
    const std::int64_t plain = std::ssize(blocks_) + 1 == blocks ? last_bytes : block_bytes_;
    require_capacity(size, file_size - at);
    require_capacity(plain, size * kMaxDeflateRatio);
    blocks_.push_back(std::exchange(at, at + size));
    bytes_ += plain;
  }
}

void VtkArray::read(std::int64_t first, std::span<std::byte> target) const {
  while (!target.empty()) {
    const std::int64_t within = first % block_bytes_, bytes = std::min(std::ssize(target), block_bytes_ - within);
    ByteSource source(storage_.file, blocks_[first / block_bytes_], storage_.deflated);
    source.skip(within);
    source.read(target.first(bytes));
    source.verify();
    target = target.subspan(bytes);
    first += bytes;
  }
}

}  // namespace volmatch::io
