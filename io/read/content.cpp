#include "io/read/content.h"

namespace volmatch::io {
namespace {

void narrow(int& count, std::optional<int> index, Setting setting, std::string_view noun) {
  if (!index) return;
  if (*index < 0 || *index >= count) {
    throw InputError(setting, fmt::format(" {} is out of range: it has ", *index),
                     count == 1 ? fmt::format("only {} 0.", noun) : fmt::format("{}s 0 to {}.", noun, count - 1));
  }
  count = 1;
}

Pick pick_from(SeriesShape& shape, const ReadOptions& options) {
  const auto& [content, spacing, series, frame, channel] = options;
  const bool is_mislabelled =
      frame ? !channel && shape.frames == 1 && shape.channels > 1 : channel && shape.channels == 1 && shape.frames > 1;
  narrow(is_mislabelled ? shape.channels : shape.frames, frame, Setting::kFrame, "frame");
  narrow(is_mislabelled ? shape.frames : shape.channels, channel, Setting::kChannel, "channel");
  if (shape.frames == 1) shape.frame_seconds = 0;
  return is_mislabelled ? Pick{channel, frame} : Pick{frame, channel};
}

void require_field(const StoredVolume& stored) {
  const SeriesShape& shape = stored.header.series;
  if (!stored.field_fault.empty() && shape.volumes() > 1) refuse("{}", stored.field_fault);
  if (shape.frames > 1) {
    refuse("it is a 4D series, not a displacement field. Save it as ITK does, with a vector in each voxel.");
  }
  if (shape.channels == 1 || stored.meaning == Meaning::kChannels) {
    refuse("it is an image, not a displacement field. Check the order of the arguments.");
  }
  if (stored.meaning == Meaning::kColour) refuse("it has RGB colour voxels, and is not a displacement field.");
  if (shape.channels != 3) refuse("it has {} components a voxel, and a displacement field has three.", shape.channels);
}

[[noreturn]] void refuse_field() { refuse("it is a vector field, not an image. Check the order of the arguments."); }

void require_image(const StoredVolume& stored) {
  const auto& [frames, channels, seconds] = stored.header.series;
  if (frames > 1) {
    throw InputError(fmt::format("it is a 4D series of {} frames. Choose one with ", frames), Setting::kFrame,
                     channels > 1
                         ? Message(fmt::format(", and one of its {} channels with ", channels), Setting::kChannel)
                         : Message(),
                     ".");
  }
  if (channels == 1) return;
  if (stored.meaning == Meaning::kDisplacement) refuse_field();
  const std::string cause =
      stored.meaning == Meaning::kColour ? "it has RGB colour voxels. Convert it to grey values, or choose a channel"
      : stored.may_be_field()
          ? "it has 3 channels, or is a vector field, not an image. Check the order of the arguments, or choose one"
          : fmt::format("it has {} channels. Choose one", channels);
  throw InputError(cause, " with ", Setting::kChannel, ".");
}

}  // namespace

Pick narrow_to_content(StoredVolume& stored, const ReadOptions& options) {
  VolumeHeader& header = stored.header;
  const Pick pick = options.content == Content::kField ? Pick{} : pick_from(header.series, options);
  if (options.content == Content::kField) require_field(stored);
  if (options.content == Content::kImage) require_image(stored);
  // Resampling its components one by one would leave the vectors unturned.
  const bool holds_vectors = stored.meaning == Meaning::kDisplacement || !is_integer(header.type);
  if (options.content == Content::kSeries && holds_vectors && stored.may_be_field()) require_image(stored);
  header.components = options.content == Content::kSeries ? 1 : header.series.volumes();
  return pick;
}

}  // namespace volmatch::io
