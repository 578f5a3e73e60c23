#include "app/cli/tools/field_input.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.h"

namespace volmatch::app {

FieldInput::FieldInput(const Path& field, const Path& like, const Reading& reading)
    : like_(like.empty() ? std::nullopt : std::optional(InputVolume(like, reading, io::Content::kEither))),
      file_(like_ ? InputVolume(field, reading, *like_, io::Content::kField)
                  : InputVolume(field, reading, io::Content::kField)) {}

Volume FieldInput::read() const {
  Volume field = file_.read();
  const std::span<const float> values = field.as<float>();
  const auto fault = std::ranges::find_if_not(values, [](float value) { return std::isfinite(value); });
  if (fault == values.end()) return field;
  const Int3 at = voxel_at((fault - values.begin()) / 3, field.grid.size);
  throw InputError(fmt::format("{}: the vector at voxel {}, {}, {} is NaN or infinite. Fill the field's gaps first.",
                               file_.path().string(), at.x, at.y, at.z));
}

}  // namespace volmatch::app
