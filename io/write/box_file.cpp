#include "io/write/box_file.h"

namespace volmatch::io {

BoxFile::BoxFile(const std::filesystem::path& path, const OutputVoxels& voxels, const PlainFrame& frame)
    : file_(path),
      size_(voxels.grid().size),
      channels_(voxels.shape().channels),
      together_(frame.is_interleaved ? channels_ : 1),
      start_(std::ssize(frame.before)) {
  file_.reserve(start_ + voxels.bytes() + std::ssize(frame.after));
  file_.overwrite_start(frame.before);
  file_.write_at(start_ + voxels.bytes(), std::as_bytes(std::span(frame.after)));
}

void BoxFile::write(const Box& box, const std::function<void(void*)>& fill) {
  finish();
  values_.resize(count(box.size) * channels_ * sizeof(float));
  fill(values_.data());
  writing_ = std::async(std::launch::async, &BoxFile::write_values, this, box);
}

void BoxFile::finish() {
  if (writing_.valid()) writing_.get();
}

void BoxFile::write_values(const Box& box) {
  const std::size_t voxels = count(box.size);
  const std::span values(reinterpret_cast<const float*>(values_.data()), voxels * channels_);
  if (together_ == channels_) return write_channels(box, 0, values);
  std::vector<float> plane(voxels);
  for (int channel = 0; channel < channels_; ++channel) {
    for (std::size_t voxel = 0; voxel < voxels; ++voxel) plane[voxel] = values[voxel * channels_ + channel];
    write_channels(box, channel, plane);
  }
}

void BoxFile::read(const OutputVoxels::Stretch& stretch, std::span<std::byte> target) const {
  file_.read_at(offset_in_file(stretch.first_channel, stretch.first_voxel), target);
}

std::int64_t BoxFile::offset_in_file(int first_channel, std::int64_t voxel) const {
  return start_ + (first_channel * count(size_) + voxel * together_) * std::int64_t{sizeof(float)};
}

void BoxFile::write_channels(const Box& box, int first_channel, std::span<const float> values) {
  const std::int64_t run = std::int64_t{box.size.x} * (box.size.x == size_.x ? box.size.y : 1);
  for (std::int64_t voxel = 0; voxel < count(box.size); voxel += run) {
    file_.write_at(offset_in_file(first_channel, offset_of(box.first + voxel_at(voxel, box.size), size_)),
                   std::as_bytes(values.subspan(voxel * together_, run * together_)));
  }
}

}  // namespace volmatch::io
