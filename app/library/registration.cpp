#include "app/library/registration.h"

#include <deque>

#include "app/library/address_of.h"
#include "app/library/memory_sink.h"

namespace volmatch {
namespace {

bool needs_field(const RegistrationSettings& settings) {
  return settings.with_field || (settings.with_dense_field && settings.step == 1);
}

bool needs_dense_field(const RegistrationSettings& settings) { return settings.with_dense_field && settings.step > 1; }

/// Gives `write` the sinks that collect what the settings ask for, beside `sinks`.
Registration collect(Executor& executor, const Grid& grid, const RegistrationSettings& settings, Sinks sinks,
                     const std::function<Report(const Sinks&)>& write) {
  Registration result;
  result.model = settings.model;
  std::deque<MemorySink> in_memory;
  const auto sink_for = [&](const Volume& volume) { return &in_memory.emplace_back(volume, executor); };
  if (needs_field(settings)) sinks.field = sink_for(result.field = Volume::field(grid.every(settings.step)));
  if (needs_dense_field(settings)) sinks.dense_field = sink_for(result.dense_field.emplace(Volume::field(grid)));
  if (settings.with_confidence)
    sinks.confidence = sink_for(result.confidence.emplace(grid.every(settings.step), PixelType::kFloat32));
  if (settings.with_uncertainty)
    sinks.uncertainty = sink_for(result.uncertainty.emplace(grid.every(settings.step), PixelType::kFloat32));
  if (settings.with_uncertainty_axes)
    sinks.uncertainty_axes =
        sink_for(result.uncertainty_axes.emplace(grid.every(settings.step), PixelType::kFloat32, 3));
  static_cast<Report&>(result) = write(sinks);
  return result;
}

}  // namespace

Registration Reference::match(const VolumeSource& moving, const VolumeSource* mask,
                              const RegistrationSettings& settings, const Progress& progress, const Extras& extras) {
  PreparedImage prepared(moving, mask, settings.tuning);
  const auto write = [&](const Sinks& sinks) {
    return register_pair(executor_, fixed_, prepared, settings, sinks, progress, extras.helpers);
  };
  return collect(executor_, region_grid(fixed_.source().grid(), settings), settings, extras.sinks, write);
}

Reference& SharedReference::on(Executor& executor) {
  const std::lock_guard lock(mutex_);
  return references_.try_emplace(&executor, executor, fixed_, mask_, tuning_).first->second;
}

Registration restate(Executor& executor, Report report, const Grid& grid, const Volume* deformation,
                     const RegistrationSettings& settings, const Extras& extras) {
  return collect(executor, grid, settings, extras.sinks, [&](const Sinks& sinks) {
    report.statistics = write_map(executor, grid, report.linear, deformation, settings, sinks);
    return report;
  });
}

Registration Reference::follow(const VolumeSource& frame, const VolumeSource* mask,
                               const RegistrationSettings& settings, const Progress& progress, const Extras& extras) {
  const VolumeSource& fixed = fixed_.source();
  if (settings.model != Model::kDeformable && !settings.initial_field && !are_identical(fixed, frame)) {
    RegistrationSettings nearby = settings;
    const Affine start = nearby.initial.emplace(settings.start());
    nearby.is_near_start = true;
    Registration result = match(frame, mask, nearby, progress, extras);
    const Grid& grid = fixed.grid();
    const double motion = grid.largest_offset(start.inverse() * result.linear * grid.physical_from_index);
    if (result.verdict.matched() && motion <= settings.tuning.most_frame_motion * length(grid.size.as<double>()))
      return result;
  }
  return match(frame, mask, settings, progress, extras);
}

Registration register_volumes(Executor& executor, const RegistrationInputs& inputs,
                              const RegistrationSettings& settings, const Progress& progress) {
  const ArraySource fixed(inputs.fixed), moving(inputs.moving);
  std::optional<ArraySource> fixed_mask(inputs.fixed_mask), moving_mask(inputs.moving_mask);
  return Reference(executor, fixed, address_of(fixed_mask), settings.tuning)
      .match(moving, address_of(moving_mask), settings, progress);
}

double core_seconds_of(const Grid& fixed, const Grid& moving, const RegistrationSettings& settings) {
  constexpr double kPoseSeconds = 0.15, kVoxelSeconds = 0.35e-6, kLinearShare = 0.4;
  const auto [first, second] = grids_read(fixed, moving, settings);
  const auto voxels = double(PairSampling::choose(first, second, 0, settings.tuning).fixed.working(first).voxels());
  return (kPoseSeconds + kVoxelSeconds * voxels) * (settings.model == Model::kDeformable ? 1 : kLinearShare);
}

MemoryPlan plan_registration(Executor& executor, const Grid& fixed, const Grid& moving,
                             const RegistrationSettings& settings) {
  MemoryPlan plan = plan_memory(executor, fixed, moving, settings);
  const Grid grid = region_grid(fixed, settings);
  plan.host_bytes += ((needs_field(settings) ? 12 : 0) + (settings.with_confidence ? 4 : 0) +
                      (settings.with_uncertainty ? 4 : 0) + (settings.with_uncertainty_axes ? 12 : 0)) *
                     grid.every(settings.step).voxels();
  if (needs_dense_field(settings)) plan.host_bytes += 12 * grid.voxels();
  return plan;
}

}  // namespace volmatch
