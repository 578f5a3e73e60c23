// VTK's XML image data (.vti), with the values appended as raw bytes.
#pragma once

#include <string>

#include "io/write/output_voxels.h"

namespace volmatch::io {

/// The bytes of a file, around its values.
class VtkImageFrame {
 public:
  VtkImageFrame(const OutputVoxels& voxels, bool deflated);

  std::string before_plain_values() const;
  /// For zlib streams of these sizes, each of which holds `block_bytes` but the last.
  std::string before_blocks(std::int64_t block_bytes, std::span<const std::int64_t> sizes) const;
  const std::string& after_values() const { return closing_; }

 private:
  std::int64_t bytes_;
  std::string opening_, closing_;
};

}  // namespace volmatch::io
