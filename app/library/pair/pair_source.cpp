#include "app/library/pair/pair_source.h"

#include <fmt/format.h>

#include "app/library/address_of.h"
#include "core/errors.h"
#include "io/checksum.h"
#include "io/transform_file.h"

namespace volmatch {
namespace {

PairHeaders with_other_inputs(const InputVolume& fixed, const InputVolume& moving, const Reading& of_fixed,
                              const Reading& of_moving, const PairFiles& files, const LentVolumes& lent) {
  PairHeaders headers{of_fixed, fixed, moving, {files, lent, fixed, moving, of_fixed, of_moving}};
  if (!files.fixed_mask.empty())
    headers.fixed_mask = InputVolume::beside(fixed.place(), {files.fixed_mask, lent.fixed_mask}, of_fixed);
  if (!files.moving_mask.empty())
    headers.moving_mask = InputVolume::beside(moving.place(), {files.moving_mask, lent.moving_mask}, of_moving);
  headers.initial = initial_among(files, lent);
  return headers;
}

/// A file with only one further axis may call its channels frames.
int count_channels(const Input& input, const JobOptions& options) {
  const io::SeriesShape shape = header_of(input, {io::Content::kSeries, options.spacing, options.series}).series;
  return shape.channels > 1 || options.frame ? shape.channels : shape.frames;
}

class TwoVolumes final : public PairSource {
 public:
  TwoVolumes(const PairFiles& files, const JobOptions& options, const LentVolumes& lent)
      : files_(files), headers_(PairHeaders::of_pair(files, options, lent)) {}

  const PairHeaders& headers() const override { return headers_; }
  void allow_streaming(double most_voxels) override { most_held_voxels_ = most_voxels; }
  std::int64_t bytes() const override {
    std::int64_t held = headers_.guides.bytes();
    for (const InputVolume* input : volumes()) held += is_streamed(*input) ? 0 : input->bytes();
    return held;
  }
  std::string checksum() const override { return checksum_of_inputs(files_); }

  void read(ReadOrder order) override {
    const auto read_fixed = [&] { fixed_ = source_for(headers_.fixed, inputs_.fixed); };
    const auto read_moving = [&] { moving_ = source_for(headers_.moving, inputs_.moving); };
    read_both(read_fixed, read_moving,
              order == ReadOrder::kInTurn || headers_.fixed.is_lazy() || headers_.moving.is_lazy());
    if (headers_.fixed_mask) fixed_mask_ = source_for(*headers_.fixed_mask, inputs_.fixed_mask.emplace());
    if (headers_.moving_mask) moving_mask_ = source_for(*headers_.moving_mask, inputs_.moving_mask.emplace());
    guidance_ = headers_.guides.read();
  }
  std::shared_ptr<const Guidance> take_guidance() override { return std::move(guidance_); }
  Registration match(Executor& executor, const RegistrationSettings& settings, const Extras& extras,
                     const Progress& progress) override {
    Registration result = Reference(executor, *fixed_, fixed_mask_.get(), settings.tuning)
                              .match(*moving_, moving_mask_.get(), settings, progress, extras);
    for (const InputVolume* input : volumes()) {
      if (is_streamed(*input)) input->require_unchanged();
    }
    headers_.guides.require_unchanged();
    return result;
  }
  RegistrationInputs& inputs() override { return inputs_; }

 private:
  std::vector<const InputVolume*> volumes() const {
    std::vector all{&headers_.fixed, &headers_.moving, address_of(headers_.fixed_mask),
                    address_of(headers_.moving_mask)};
    std::erase(all, nullptr);
    return all;
  }
  bool is_streamed(const InputVolume& input) const {
    return most_held_voxels_ &&
           (input.is_borrowed() || (input.is_read_in_boxes() && double(input.grid().voxels()) > *most_held_voxels_));
  }
  std::shared_ptr<const VolumeSource> source_for(const InputVolume& input, Volume& whole) const {
    return is_streamed(input) ? input.open() : std::make_shared<ArraySource>(whole = input.read());
  }

  PairFiles files_;
  PairHeaders headers_;
  std::optional<double> most_held_voxels_;
  RegistrationInputs inputs_;
  std::shared_ptr<const VolumeSource> fixed_, moving_, fixed_mask_, moving_mask_;
  std::shared_ptr<const Guidance> guidance_;
};

}  // namespace

std::optional<TransformArgument> initial_among(const PairFiles& files, const LentVolumes& lent) {
  if (lent.initial) return lent.initial;
  if (files.initial.empty()) return std::nullopt;
  return files.initial;
}

PairHeaders PairHeaders::of_pair(const PairFiles& files, const JobOptions& given, const LentVolumes& lent) {
  const Input fixed{files.fixed, lent.fixed}, moving{files.moving, lent.moving};
  const int channels = files.all_channels ? count_channels(fixed, given) : 1;
  if (files.all_channels && count_channels(moving, given) != channels) {
    throw InputError(Setting::kChannel,
                     fmt::format(": {} has {} channels and {} has {}. Pick one of each.", fixed.path.string(), channels,
                                 moving.path.string(), count_channels(moving, given)));
  }
  JobOptions options = given;
  if (channels > 1) options.channel = 0;
  const Reading of_fixed(options, lent.inputs_with(files)),
      of_moving = of_fixed.picking(files.moving_frame, files.moving_channel);
  const InputVolume reference(fixed, of_fixed);
  PairHeaders headers =
      with_other_inputs(reference, {moving, of_moving, reference.place()}, of_fixed, of_moving, files, lent);
  for (int channel = 1; channel < channels; ++channel) {
    headers.guides.add_further({fixed, of_fixed.picking({}, channel)},
                               {moving, of_moving.picking({}, channel), reference.place()});
  }
  return headers;
}

PairHeaders PairHeaders::of_series(const PairFiles& files, const JobOptions& options, const LentVolumes& lent) {
  const Reading reading(options, lent.inputs_with(files));
  const InputVolume series({files.fixed, lent.fixed}, reading, io::Content::kSeries);
  return with_other_inputs(series, series, reading, reading, files, lent);
}

std::int64_t PairHeaders::mask_bytes() const {
  return (fixed_mask ? fixed_mask->bytes() : 0) + (moving_mask ? moving_mask->bytes() : 0);
}

void PairHeaders::read_masks(RegistrationInputs& inputs) const {
  if (fixed_mask) inputs.fixed_mask = fixed_mask->read();
  if (moving_mask) inputs.moving_mask = moving_mask->read();
}

std::unique_ptr<PairSource> open_pair(const PairFiles& files, const JobOptions& options, const LentVolumes& lent) {
  return std::make_unique<TwoVolumes>(files, options, lent);
}

std::string checksum_of_inputs(const PairFiles& files) {
  std::string checksums;
  const auto add = [&](const Path& input) {
    checksums += "\n";
    if (input.empty()) return;
    const bool is_transform = input == files.initial && io::is_transform_file(input);
    for (const Path& file : is_transform ? io::transform_files_of(input) : io::files_of(input))
      checksums += io::checksum_of_file(file);
  };
  for (const Path& volume : files.volumes()) add(volume);
  add(files.initial);
  for (const Path& points : {files.fixed_points, files.moving_points})
    checksums += points.empty() ? "" : io::checksum_of_file(points);
  return io::checksum_of_text(checksums);
}

}  // namespace volmatch
