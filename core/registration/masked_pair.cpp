#include "core/registration/masked_pair.h"

#include "core/array_sink.h"
#include "core/registration/prepare/fine_mask.h"

namespace volmatch {
namespace {

/// An input as the searches see it: with the narrow gaps of a fine mask closed.
class SearchedImage {
 public:
  SearchedImage(PreparedImage& input, const RegistrationSettings& settings) : input_(input) {
    if (input.mask() == nullptr || input.scan(settings.bricks).is_blank() || !is_finely_masked(input.scan())) return;
    mask_ = closed_mask(input.scan());
    closed_.emplace(input.held(settings.bricks), &mask_source_.emplace(mask_), settings.tuning);
  }

  bool is_closed() const { return closed_.has_value(); }
  PreparedImage& image() { return closed_ ? *closed_ : input_; }

 private:
  PreparedImage& input_;
  Volume mask_;
  std::optional<ArraySource> mask_source_;
  std::optional<PreparedImage> closed_;
};

/// A fit may be more certain only because it is smoother. A fit with no usable voxel states an uncertainty of 0.
bool is_better_determined(const Report& fit, const Report& other) {
  constexpr double kMostWidening = 1.25;
  return fit.typical_uncertainty > 0 && fit.typical_uncertainty < other.typical_uncertainty &&
         fit.resolution.value_or(0) <= kMostWidening * other.resolution.value_or(0);
}

}  // namespace

Report register_under_masks(const RegisterPair& register_once, PreparedImage& fixed, PreparedImage& moving,
                            const RegistrationSettings& settings, const Outputs& outputs, const Progress& progress) {
  SearchedImage first(fixed, settings), second(moving, settings);
  if (!first.is_closed() && !second.is_closed()) return register_once(fixed, moving, settings, outputs, progress);
  const auto with_closed_gaps = [&](const RegistrationSettings& own, const Outputs& own_outputs, int run) {
    Report report = register_once(first.image(), second.image(), own, own_outputs, progress.step(run, 3));
    first.image().release_pyramid(), second.image().release_pyramid();
    report.decisions.mask_gaps_closed = true;
    return report;
  };

  RegistrationSettings thinned = settings;
  thinned.step = 4;
  const auto field = std::make_shared<Volume>(Volume::field(outputs.grid().every(thinned.step)));
  ArraySink sink(field->memory.data(), field->type, field->grid.size, field->components);
  const Report closed = with_closed_gaps(thinned, {outputs.grid(), thinned, {.field = &sink}}, 0);
  if (closed.decisions.outcome != Outcome::kFit) return with_closed_gaps(settings, outputs, 2);

  RegistrationSettings exact = settings;
  exact.is_start_proven = true;
  exact.initial.reset(), exact.initial_field = field;
  const Report trial = register_once(fixed, moving, exact, {outputs.grid(), exact, {}}, progress.step(1, 3));
  fixed.release_pyramid(), moving.release_pyramid();
  if (!is_better_determined(trial, closed)) return with_closed_gaps(settings, outputs, 2);
  Report report = register_once(fixed, moving, exact, outputs, progress.step(2, 3));
  report.verdict.signs = closed.verdict.signs, report.verdict.checks = closed.verdict.checks;
  return report;
}

}  // namespace volmatch
