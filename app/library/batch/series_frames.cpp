#include "app/library/batch/series_frames.h"

#include <fmt/format.h>

#include <future>

#include "app/library/address_of.h"
#include "app/library/api/conversions.h"
#include "app/library/batch/mean_frame.h"
#include "core/available_memory.h"
#include "io/file_names.h"
#include "io/write_volume.h"

namespace volmatch {
namespace {

/// All channels are read, since all are corrected.
JobOptions for_all_volumes(JobOptions common) {
  if (common.frame)
    throw UsageError(Setting::kFrame, " picks one frame, and a batch registers all; ",
                     common.client.option("reference"), " picks the fixed one");
  common.channel.reset();
  return common;
}

PairFiles files_of_series(const BatchRequest& options) {
  PairFiles files = options.files;
  files.fixed = options.input;
  if (!files.also.empty() || files.moving_channel || files.moving_frame)
    throw UsageError("the frames of a series all come from one file, so it takes no ", Setting::kAlso, ", and one ",
                     Setting::kChannel, " or all");
  if (files.all_channels && options.has_mean_reference)
    throw UsageError("the mean of a series is that of one ", Setting::kChannel, "; give its number");
  return files;
}

/// In the series' own format, if that is one that can be written.
std::string corrected_name(const Path& series) {
  for (const std::string_view extension : {".nii", ".nii.gz", ".mha"}) {
    if (io::has_extension(series, {extension})) return fmt::format("warped{}", extension);
  }
  if (io::has_zarr_extension(series)) return "warped.zarr";
  return io::has_tiff_extension(series) ? "warped.tif" : "warped.nrrd";
}

}  // namespace

class SeriesFrames::Frame final : public PairSource {
 public:
  Frame(SeriesFrames& series, int frame) : series_(series), frame_(frame) {}

  const PairHeaders& headers() const override { return series_.headers_; }
  std::int64_t bytes() const override { return 0; }
  std::string checksum() const override { return series_.checksum_; }
  void read(ReadOrder /*order*/) override {
    if (!series_.is_incremental_) return;
    MaskedScan scan = series_.copy_of_frame(frame_);
    inputs_ = {{}, std::move(scan.image), {}, std::move(scan.mask)};
  }

  std::shared_ptr<const Guidance> take_guidance() override { return series_.guidance_of(frame_); }
  Registration match(Executor& executor, const RegistrationSettings& settings, const Extras& extras,
                     const Progress& progress) override {
    // For the report, which comes after the frame has been corrected.
    if (settings.with_confidence)
      inputs_ = {copy_of(series_.shared_.fixed), copy_of(series_.channels_of(frame_)[series_.channel_])};
    Registration result = series_.match(executor, frame_, settings, extras, progress);
    if (series_.corrected_file_.empty()) return result;
    if (series_.is_incremental_ && (result.verdict.matched() || settings.force))
      series_.uncorrected_[frame_] = copy_of(series_.channels_of(frame_)[series_.channel_]);
    series_.correct({executor, settings.memory_limit}, frame_, result.transform());
    return result;
  }
  RegistrationInputs& inputs() override { return inputs_; }

 private:
  SeriesFrames& series_;
  int frame_;
  RegistrationInputs inputs_;
};

bool names_series(const Path& input, const JobOptions& common) try {
  if (std::filesystem::is_directory(input) || io::has_volume_extension(input)) return true;
  return io::read_header(input, {io::Content::kEither, common.spacing, common.series}).grid.voxels() > 0;
} catch (const std::runtime_error&) {
  return false;  // Reading it as a list says what is wrong with it.
}

SeriesFrames::SeriesFrames(const BatchRequest& options, const JobOptions& common)
    : files_(files_of_series(options)),
      headers_(PairHeaders::of_series(files_, for_all_volumes(common), options.lent)),
      warped_(options.warped),
      shape_(headers_.fixed.header().series),
      reference_frame_(options.reference.value_or(0)),
      channel_(common.channel.value_or(0)),
      corrected_file_(files_.warped.empty() ? Path() : options.folder / corrected_name(files_.fixed)),
      writing_(common.writing()),
      is_incremental_(options.incremental),
      needs_checksum_(!options.folder.empty()) {
  const std::string name = files_.fixed.string();
  if (shape_.frames == 1 && !common.channel && !files_.all_channels) std::swap(shape_.frames, shape_.channels);
  if (shape_.frames == 1) throw InputError(name, ": it has one frame. Give a 4D series, or a list of pairs.");
  if (reference_frame_ >= shape_.frames) {
    throw InputError(fmt::format("{}: {} {} is out of range: it has frames 0 to {}.", name,
                                 common.client.option("reference"), reference_frame_, shape_.frames - 1));
  }
  if (channel_ >= shape_.channels || (shape_.channels > 1 && !common.channel && !files_.all_channels)) {
    throw InputError(fmt::format("{}: give {} a number from 0 to {}, for the channel that is registered, or all.", name,
                                 common.client.option("channel"), shape_.channels - 1));
  }
  if (corrected_file_.empty()) return;
  warped_.check(headers_.fixed.header().type);
  if (options.shard.count > 1)
    throw UsageError(common.client.option("warped"), " writes all frames into one file, so ",
                     common.client.option("shard"), " cannot share them out");
}

void SeriesFrames::check_output() const {
  const io::VolumeHeader& header = headers_.fixed.header();
  if (!corrected_file_.empty()) io::check_series_output(corrected_file_, header.grid, header.type, header.series);
}

void SeriesFrames::read() {
  require_host_memory(bytes(), "this series");
  auto checksum = std::async(std::launch::async, [this] { return needs_checksum_ ? checksum_of_inputs(files_) : ""; });
  series_ = headers_.fixed.borrow_series();
  uncorrected_.resize(shape_.frames);
  headers_.read_masks(shared_);
  shared_.fixed = copy_of(channels_of(reference_frame_)[channel_]);
  guidance_ = headers_.guides.read();
  for (int channel = 1; files_.all_channels && channel < shape_.channels; ++channel)
    further_references_.push_back(copy_of(channels_of(reference_frame_)[channel]));
  if (shared_.fixed_mask) fixed_mask_.emplace(*shared_.fixed_mask);
  if (shared_.moving_mask) moving_mask_.emplace(*shared_.moving_mask);
  fixed_.emplace(shared_.fixed, address_of(fixed_mask_));
  checksum_ = checksum.get();
}

void SeriesFrames::take_mean_as_reference(Executor& executor, const RegistrationSettings& settings) {
  std::vector<const Volume*> frames(shape_.frames);
  for (int frame = 0; frame < shape_.frames; ++frame) frames[frame] = &channels_of(frame)[channel_];
  shared_.fixed = mean_frame(executor, frames, address_of(fixed_mask_), address_of(moving_mask_), settings);
  fixed_.emplace(shared_.fixed, address_of(fixed_mask_));
}

std::unique_ptr<PairSource> SeriesFrames::source_of(int frame) { return std::make_unique<Frame>(*this, frame); }

MaskedScan SeriesFrames::scan_of(int frame) {
  for (int older = lesser(frame, reference_frame_) + 1; older < greater(frame, reference_frame_); ++older)
    uncorrected_[older].reset();
  return copy_of_frame(frame);
}

MaskedScan SeriesFrames::copy_of_frame(int frame) {
  MaskedScan scan{copy_of(uncorrected_[frame] ? *uncorrected_[frame] : channels_of(frame)[channel_])};
  if (shared_.moving_mask) scan.mask = copy_of(*shared_.moving_mask);
  return scan;
}

std::shared_ptr<const Guidance> SeriesFrames::guidance_of(int frame) {
  if (further_references_.empty()) return guidance_;
  auto guidance = std::make_shared<Guidance>(guidance_ ? *guidance_ : Guidance());
  for (const Volume& reference : further_references_) {
    guidance->further.push_back({std::make_shared<ArraySource>(reference),
                                 std::make_shared<ArraySource>(channels_of(frame)[guidance->further.size() + 1])});
  }
  return guidance;
}

std::span<Volume> SeriesFrames::channels_of(int frame) {
  return std::span(series_.volumes).subspan(shape_.index_of(frame, 0), shape_.channels);
}

Registration SeriesFrames::match(Executor& executor, int frame, const RegistrationSettings& settings,
                                 const Extras& extras, const Progress& progress) {
  return fixed_->on(executor).follow(ArraySource(channels_of(frame)[channel_]), address_of(moving_mask_), settings,
                                     progress, extras);
}

void SeriesFrames::correct(const Workspace& workspace, int frame, const Transform& transform) {
  for (Volume& channel : channels_of(frame))
    channel = warp(workspace, channel, transform, shared_.fixed.grid, warped_.for_frames());
}

void SeriesFrames::write_corrected() const { io::write_series(corrected_file_, series_, writing_); }

api::Image SeriesFrames::take_frames() {
  const io::VolumeHeader& header = headers_.fixed.header();
  const auto block = std::make_shared<HostMemory>(header.bytes());
  std::byte* next = block->data();
  for (Volume& volume : series_.volumes) {
    const HostMemory voxels = std::move(volume.memory);
    copy_in_parallel(next, voxels.data(), voxels.size());
    next += voxels.size();
  }
  return {{block, block->data()}, to_public(header.grid, header.type, header.series)};
}

}  // namespace volmatch
