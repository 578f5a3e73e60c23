// Reads volumes and fields. Every failure is an InputError that names the file, the cause and the remedy.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/message.h"
#include "core/volume.h"

namespace volmatch::io {

enum class Content {
  kImage,   ///< One component.
  kField,   ///< Three components, returned as float32 in LPS.
  kEither,  ///< Whatever the file holds, with any number of components.
};

struct ReadOptions {
  Content content = Content::kImage;
  std::optional<Double3> spacing{};  ///< In millimetres.
  std::string series{};              ///< Which DICOM series of a folder.
};

struct VolumeHeader {
  Grid grid;
  PixelType type = PixelType::kFloat32;
  int components = 1;
  std::string format{};
  /// What had to be assumed or chosen, a sentence each, for the user.
  std::vector<Message> notes{};
};

/// What `read_volume` would return, without decoding the voxels. Safe to call from several threads.
VolumeHeader read_header(const std::filesystem::path& path, const ReadOptions& options = {});

/// Safe to call from several threads.
Volume read_volume(const std::filesystem::path& path, const ReadOptions& options = {});

/// Every file that reading `path` opens: itself, a detached data file, or a folder's slices.
std::vector<std::filesystem::path> files_of(const std::filesystem::path& path);

}  // namespace volmatch::io
