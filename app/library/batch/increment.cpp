#include "app/library/batch/increment.h"

#include <utility>

#include "core/fields/point_map.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

/// Unlike `compose`, this continues each field beyond its faces. Otherwise the start would tear where the sample leaves
/// the view.
Volume as_continued_field(const Transform& transform) {
  const PointMap map(transform);
  Volume field = Volume::field(transform.first_nodes());
  const Grid& grid = field.grid;
  for_each_row(grid.size, [&](Int3 at) {
    for (; at.x < grid.size.x; ++at.x) {
      const Double3 point = grid.physical_from_index(at.as<double>());
      field.as<Float3>()[offset_of(at, grid.size)] = (map.forward(point).place - point).as<float>();
    }
  });
  return field;
}

}  // namespace

MaskedScan MaskedScan::read(const PairHeaders& pair) {
  MaskedScan scan{pair.moving.read()};
  if (pair.moving_mask) scan.mask = pair.moving_mask->read();
  return scan;
}

Increment::Increment(std::unique_ptr<PairSource> pair, const RegistrationSettings& settings)
    : pair_(std::move(pair)),
      // The start and the outputs belong to the reference, so only the way of registering is taken over.
      step_settings_{.model = settings.model,
                     .max_shift = settings.max_shift,
                     .along = settings.along,
                     .force = settings.force,
                     .smoothness = settings.smoothness,
                     .resolution = settings.resolution,
                     .patch = settings.patch,
                     .search = settings.search,
                     .step = settings.step,
                     .with_field = settings.model == Model::kDeformable,
                     .memory_limit = settings.memory_limit,
                     .tuning = settings.tuning} {}

std::int64_t Increment::bytes() const {
  const InputVolume &fixed = headers().fixed, &moving = headers().moving;
  const int step = step_settings_.step;
  // The earlier field, the step's, and their composition. The earlier scan is taken to be as large as this one.
  const std::int64_t vectors = 2 * fixed.grid().every(step).voxels() + moving.grid().every(step).voxels();
  return pair_->bytes() + moving.grid().voxels() * size_of(moving.header().type) + headers().mask_bytes() +
         (step_settings_.with_field ? 12 * vectors : 0);
}

void Increment::follow(MaskedScan earlier, Transform to_earlier) {
  earlier_ = std::move(earlier);
  to_earlier_ = std::move(to_earlier);
}

Transform Increment::take_step(Executor& executor, const Progress& progress) {
  const MaskedScan earlier = *std::exchange(earlier_, std::nullopt);
  const ArraySource from(earlier.image), to(inputs().moving);
  const std::optional<ArraySource> from_mask(earlier.mask), to_mask(inputs().moving_mask);
  Registration step = Reference(executor, from, from_mask ? &*from_mask : nullptr, step_settings_.tuning)
                          .match(to, to_mask ? &*to_mask : nullptr, step_settings_, progress);
  verdict_ = step.verdict;
  // A step that does not match moves nothing, so the pair then starts where the earlier one ended.
  return std::exchange(to_earlier_, {})
      .then(step_settings_.with_field ? Transform(std::move(step.field)) : step.linear);
}

Registration Increment::match(Executor& executor, const RegistrationSettings& settings, const Extras& extras,
                              const Progress& progress) {
  if (!earlier_) return pair_->match(executor, settings, extras, progress);
  RegistrationSettings last = settings;
  last.initial.reset();
  last.initial_field = nullptr;
  if (const Transform start = take_step(executor, progress.step(0, 2)); start.is_linear()) {
    last.initial = start.start();
  } else {
    last.initial_field = std::make_shared<const Volume>(as_continued_field(start));
  }
  return pair_->match(executor, last, extras, progress.step(1, 2));
}

}  // namespace volmatch
