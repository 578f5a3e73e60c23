#include "app/cli/registration/pair_source.h"

#include "io/checksum.h"
#include "io/transform_file.h"

namespace volmatch::app {
namespace {

PairHeaders with_masks(PairHeaders headers, const PairFiles& files) {
  if (!files.fixed_mask.empty()) headers.fixed_mask.emplace(files.fixed_mask, headers.reading, headers.fixed);
  if (!files.moving_mask.empty()) headers.moving_mask.emplace(files.moving_mask, headers.reading, headers.fixed);
  return headers;
}

class TwoFiles final : public PairSource {
 public:
  TwoFiles(const PairFiles& files, const CommonOptions& common)
      : files_(files), headers_(PairHeaders::of_pair(files, common)) {}

  const PairHeaders& headers() const override { return headers_; }
  std::int64_t bytes() const override {
    return headers_.fixed.bytes() + headers_.moving.bytes() + headers_.mask_bytes();
  }
  std::string checksum() const override { return checksum_of_inputs(files_); }

  void read(std::launch moving_policy) override {
    auto moving = std::async(moving_policy, [this] { return headers_.moving.read(); });
    inputs_.fixed = headers_.fixed.read();
    headers_.read_masks(inputs_);
    inputs_.moving = moving.get();
  }
  Registration match(Executor& executor, const RegistrationSettings& settings, const Progress& progress) override {
    return register_volumes(executor, inputs_, settings, progress);
  }
  RegistrationInputs& inputs() override { return inputs_; }

 private:
  PairFiles files_;
  PairHeaders headers_;
  RegistrationInputs inputs_;
};

}  // namespace

PairHeaders PairHeaders::of_pair(const PairFiles& files, const CommonOptions& common) {
  const Reading reading(common, {files.fixed, files.moving, files.fixed_mask, files.moving_mask});
  const InputVolume fixed(files.fixed, reading);
  return with_masks({reading, fixed, InputVolume(files.moving, reading, fixed)}, files);
}

PairHeaders PairHeaders::of_series(const PairFiles& files, const CommonOptions& common) {
  const Reading reading(common, {files.fixed, files.fixed_mask, files.moving_mask});
  const InputVolume series(files.fixed, reading, io::Content::kSeries);
  return with_masks({reading, series, series}, files);
}

std::int64_t PairHeaders::mask_bytes() const {
  return (fixed_mask ? fixed_mask->bytes() : 0) + (moving_mask ? moving_mask->bytes() : 0);
}

void PairHeaders::read_masks(RegistrationInputs& inputs) const {
  if (fixed_mask) inputs.fixed_mask = fixed_mask->read();
  if (moving_mask) inputs.moving_mask = moving_mask->read();
}

std::unique_ptr<PairSource> open_pair(const PairFiles& files, const CommonOptions& common) {
  return std::make_unique<TwoFiles>(files, common);
}

std::string checksum_of_inputs(const PairFiles& files) {
  std::string checksums;
  const auto add = [&](const Path& input) {
    checksums += "\n";
    if (input.empty()) return;
    const bool is_one_file = input == files.initial && io::is_transform_file(input);
    for (const Path& file : is_one_file ? std::vector{input} : io::files_of(input))
      checksums += io::checksum_of_file(file);
  };
  for (const Path& volume : {files.fixed, files.moving, files.fixed_mask, files.moving_mask}) add(volume);
  if (!files.initial.empty()) add(files.initial);
  return io::checksum_of_text(checksums);
}

}  // namespace volmatch::app
