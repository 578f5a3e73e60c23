// Reaches a scan by way of an earlier one, for deformations that are too large to be found at once.
#pragma once

#include "app/library/pair/pair_source.h"

namespace volmatch {

/// The moving volume of a pair.
struct MaskedScan {
  Volume image;
  std::optional<Volume> mask{};

  static MaskedScan read(const PairHeaders& pair);
};

/// Registers the earlier scan to this pair's moving volume, and starts the pair itself from both results, composed.
class Increment final : public PairSource {
 public:
  /// The `inputs` of `pair` must hold its moving volume and mask, once it is read.
  Increment(std::unique_ptr<PairSource> pair, const RegistrationSettings& settings);

  /// `to_earlier` leads from the reference to that scan. Without this call, the pair is registered directly.
  void follow(MaskedScan earlier, Transform to_earlier);
  /// Needs `follow` and `match`.
  const Verdict& verdict() const { return verdict_; }

  const PairHeaders& headers() const override { return pair_->headers(); }
  std::int64_t bytes() const override;
  std::string checksum() const override { return pair_->checksum(); }
  void read(ReadOrder order) override { pair_->read(order); }
  std::shared_ptr<const Guidance> take_guidance() override { return pair_->take_guidance(); }
  Registration match(Executor& executor, const RegistrationSettings& settings, const Extras& extras,
                     const Progress& progress) override;
  RegistrationInputs& inputs() override { return pair_->inputs(); }

 private:
  /// From the reference to this scan. Gives up the earlier one.
  Transform take_step(Executor& executor, const Progress& progress);

  std::unique_ptr<PairSource> pair_;
  RegistrationSettings step_settings_;
  std::optional<MaskedScan> earlier_;
  Transform to_earlier_;
  Verdict verdict_;
};

}  // namespace volmatch
