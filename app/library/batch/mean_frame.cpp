#include "app/library/batch/mean_frame.h"

#include <algorithm>

#include "app/library/transforms.h"
#include "core/available_memory.h"
#include "core/errors.h"
#include "core/fields/running_mean.h"
#include "core/geometry/scatter.h"
#include "core/registration/motion/rigid_maps.h"

namespace volmatch {
namespace {

/// Their mean has under a fifth of a frame's noise. More would take time, and not make the poses better.
constexpr int kMostAveragedFrames = 32;

std::vector<const Volume*> evenly_spread(const std::vector<const Volume*>& frames) {
  const std::size_t taken = lesser<std::size_t>(frames.size(), kMostAveragedFrames);
  std::vector<const Volume*> spread(taken);
  for (std::size_t index = 0; index < taken; ++index)
    spread[index] = frames[(2 * index + 1) * frames.size() / (2 * taken)];
  return spread;
}

/// The one that is nearest to the median of all, voxel by voxel. So it is not noisy, blank or far moved.
const Volume& most_typical(const std::vector<const Volume*>& frames) {
  constexpr int kProbedVoxels = 8192;
  std::vector<double> distances(frames.size()), values(frames.size());
  for (int probe = 0; probe < kProbedVoxels; ++probe) {
    for (std::size_t index = 0; index < frames.size(); ++index) {
      const Volume& frame = *frames[index];
      const double value =
          ArrayRef::packed(frame.memory.data(), frame.type, frame.grid.size)(scattered_voxel(probe, frame.grid.size));
      values[index] = std::isfinite(value) ? value : 0;
    }
    std::vector<double> reordered = values;
    const double median = quantile(reordered, 0.5);
    for (std::size_t index = 0; index < frames.size(); ++index) distances[index] += std::abs(values[index] - median);
  }
  return *frames[std::ranges::min_element(distances) - distances.begin()];
}

}  // namespace

Volume mean_frame(Executor& executor, const std::vector<const Volume*>& frames, const VolumeSource* fixed_mask,
                  const VolumeSource* moving_mask, RegistrationSettings settings) {
  const std::vector<const Volume*> taken = evenly_spread(frames);
  const ArraySource typical(most_typical(taken));
  const Grid& grid = typical.grid();
  const bool is_deformable = settings.model == Model::kDeformable;
  require_host_memory(grid.voxels() * (is_deformable ? 52 : 20), "the mean of the frames");
  settings.step = 1;
  settings.with_field = is_deformable;
  settings.with_confidence = settings.with_uncertainty = settings.with_uncertainty_axes = settings.with_dense_field =
      false;
  const Workspace workspace(executor, settings.memory_limit);
  // Linear interpolation, twice, would make the mean less sharp than the frames.
  const WarpOptions sharply{.interpolation = Interpolation::kCubic, .repeats_faces = true};

  Reference reference(executor, typical, fixed_mask, settings.tuning);
  RunningMean image(grid, 1);
  std::optional<RunningMean> field;
  if (is_deformable) field.emplace(grid, 3);
  std::vector<Affine> maps;
  for (const Volume* frame : taken) {
    const Registration found = reference.follow(ArraySource(*frame), moving_mask, settings);
    if (!found.verdict.matched()) continue;
    image.add(warp(workspace, *frame, found.transform(), grid, sharply));
    maps.push_back(found.linear);
    if (field) field->add(found.field);
  }
  if (maps.empty()) throw InputError("no frame of the series matches another, so they have no mean");
  const Transform from_mean = field ? Transform(invert(workspace, Transform::borrowing(field->mean()), grid).field)
                                    : mean_of_maps(maps, grid.centre()).inverse();
  return warp(workspace, image.mean(), from_mean, grid, sharply);
}

}  // namespace volmatch
