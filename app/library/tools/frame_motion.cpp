#include "app/library/tools/frame_motion.h"

#include <fmt/format.h>

#include <fstream>

#include "app/library/api/conversions.h"
#include "app/library/api/result_data.h"
#include "app/library/batch/pair_task.h"
#include "app/library/jobs/summary.h"

namespace volmatch {
namespace {

/// The record says which file is current, since a folder keeps those of earlier runs.
Path transform_file_in(const Path& folder, const Client& client) {
  const Json record = Json::parse(std::ifstream(folder / kRecordName), nullptr, /*allow_exceptions=*/false);
  if (!record.is_object() || !record.contains("model"))
    throw InputError(folder.string(), ": this frame has no result. Run the batch again until all frames are done.");
  if (record.contains("reason")) client.warn({folder.string(), ": this frame did not match"});
  return folder / (record["model"] == "deformable" ? kFieldName : kLinearTransformName);
}

std::vector<TransformArgument> transforms_of_frames(const api::Motion& motion, const Client& client) {
  std::vector<TransformArgument> frames;
  if (const auto* results = std::get_if<std::vector<api::Transform>>(&motion)) {
    for (const api::Transform& result : *results) frames.emplace_back(result.transform_data());
    return frames;
  }
  const Path batch = from_public(std::get<Path>(motion), client.option("motion"));
  std::error_code ignored;
  for (int frame = 0; std::filesystem::is_directory(batch / name_of_frame(frame), ignored); ++frame)
    frames.emplace_back(transform_file_in(batch / name_of_frame(frame), client));
  if (frames.empty())
    throw InputError(batch.string(),
                     ": it holds no frames. Give the folder that 'volmatch batch' wrote for the series.");
  return frames;
}

}  // namespace

FrameMotion::FrameMotion(const api::Motion& motion, const InputVolume& series, const JobOptions& options) {
  std::vector<TransformArgument> all = transforms_of_frames(motion, options.client);
  io::SeriesShape shape = series.header().series;
  // As in a batch, a file may call its frames channels.
  if (shape.frames == 1 && !options.frame && !options.channel) std::swap(shape.frames, shape.channels);
  channels_ = shape.channels;
  if (options.frame && *options.frame < std::ssize(all)) {
    all = {all[*options.frame]};
  } else if (options.frame || std::ssize(all) != shape.frames) {
    throw InputError(
        fmt::format("{} has the transforms of {} frames, which are not those of {}. Give the motion of this series.",
                    options.client.option("motion"), all.size(), series.path().string()));
  }
  const Reading reading(options, {});
  for (const TransformArgument& frame : all) frames_.emplace_back(std::vector{frame}, series, reading);
}

std::vector<Path> FrameMotion::files() const {
  std::vector<Path> files;
  files.reserve(frames_.size());
  for (const TransformInput& frame : frames_) files.push_back(frame.files()[0]);
  return files;
}

}  // namespace volmatch
