// A field that a command applies, and the grid of that command's output.
#pragma once

#include "app/cli/files.h"

namespace volmatch::app {

class FieldInput {
 public:
  /// With --like, an image or a field, the field is converted to its unit, so that the output overlays it.
  FieldInput(const Path& field, const Path& like, const Reading& reading);

  const InputVolume& file() const { return file_; }
  /// That of --like, or else the field's own.
  const Grid& output_grid() const { return like_ ? like_->grid() : file_.grid(); }
  /// Throws InputError if a vector is not finite, as happens in fields from other tools.
  Volume read() const;

 private:
  std::optional<InputVolume> like_;
  InputVolume file_;
};

}  // namespace volmatch::app
