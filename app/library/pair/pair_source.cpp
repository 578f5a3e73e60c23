#include "app/library/pair/pair_source.h"

#include "app/library/address_of.h"
#include "io/checksum.h"
#include "io/transform_file.h"

namespace volmatch {
namespace {

PairHeaders with_masks(PairHeaders headers, const Input& fixed_mask, const Input& moving_mask) {
  if (!fixed_mask.path.empty())
    headers.fixed_mask = InputVolume::beside(headers.fixed.place(), fixed_mask, headers.reading);
  if (!moving_mask.path.empty())
    headers.moving_mask = InputVolume::beside(headers.moving.place(), moving_mask, headers.reading);
  return headers;
}

class TwoVolumes final : public PairSource {
 public:
  TwoVolumes(const PairFiles& files, const JobOptions& options, const LentVolumes& lent)
      : files_(files), headers_(PairHeaders::of_pair(files, options, lent)) {}

  const PairHeaders& headers() const override { return headers_; }
  void allow_streaming(double most_voxels) override { most_held_voxels_ = most_voxels; }
  std::int64_t bytes() const override {
    std::int64_t held = 0;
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
  }
  Registration match(Executor& executor, const RegistrationSettings& settings, const Extras& extras,
                     const Progress& progress) override {
    Registration result = Reference(executor, *fixed_, fixed_mask_.get(), settings.tuning)
                              .match(*moving_, moving_mask_.get(), settings, progress, extras);
    for (const InputVolume* input : volumes()) {
      if (is_streamed(*input)) input->require_unchanged();
    }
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
};

}  // namespace

std::optional<TransformArgument> initial_among(const PairFiles& files, const LentVolumes& lent) {
  if (lent.initial) return lent.initial;
  if (files.initial.empty()) return std::nullopt;
  return files.initial;
}

PairHeaders PairHeaders::of_pair(const PairFiles& files, const JobOptions& options, const LentVolumes& lent) {
  const Input fixed{files.fixed, lent.fixed}, moving{files.moving, lent.moving};
  const Input fixed_mask{files.fixed_mask, lent.fixed_mask}, moving_mask{files.moving_mask, lent.moving_mask};
  const Reading reading(options, {fixed, moving, fixed_mask, moving_mask});
  const InputVolume reference(fixed, reading);
  return with_masks(
      {reading, reference, InputVolume(moving, reading, reference.place()), {}, {}, initial_among(files, lent)},
      fixed_mask, moving_mask);
}

PairHeaders PairHeaders::of_series(const PairFiles& files, const JobOptions& options, const LentVolumes& lent) {
  const Input frames{files.fixed, lent.fixed};
  const Input fixed_mask{files.fixed_mask, lent.fixed_mask}, moving_mask{files.moving_mask, lent.moving_mask};
  const Reading reading(options, {frames, fixed_mask, moving_mask});
  const InputVolume series(frames, reading, io::Content::kSeries);
  return with_masks({reading, series, series, {}, {}, initial_among(files, lent)}, fixed_mask, moving_mask);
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
  for (const Path& volume : {files.fixed, files.moving, files.fixed_mask, files.moving_mask}) add(volume);
  if (!files.initial.empty()) add(files.initial);
  return io::checksum_of_text(checksums);
}

}  // namespace volmatch
