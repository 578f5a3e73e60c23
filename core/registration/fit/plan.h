// Every decision about how a pair is fitted.
#pragma once

#include "core/registration/blocks/block_matching.h"
#include "core/registration/pose/pose.h"
#include "core/registration/terms/stiffness.h"

namespace volmatch {

/// The steps of a deformable fit, in their order.
enum class Step { kBlocks, kRefinement, kRings, kPrecision, kDetail };

enum class PrecisionUse {
  kNever,
  kIfImagesAgree,
  kAlways,  ///< For the bricks of a pair that has been found to agree throughout.
};

/// The maps from which block matching searches a second time.
struct Restarts {
  std::optional<Affine> middle_levels{}, last_level{};

  const std::optional<Affine>& at(int level) const { return level > 1 ? middle_levels : last_level; }
};

struct LinearIterations {
  int coarse = 0, fine = 0, precise = 0;
};

struct Plan {
  /// Whether the moving volume leads: its grid is worked on, and the result is inverted at the end.
  bool is_exchanged = false;
  /// Its `fixed` is that of the volume that leads.
  PairSampling sampling{};
  /// The pyramid level on which the pair is seen whole. If it is above 0, a field goes on brick by brick.
  int whole_level = 0;

  /// A field that is close already needs no search, and one that is very close no refinement.
  Step first_step = Step::kBlocks;
  /// Before the precision step, the field is left in the midway frame.
  Step last_step = Step::kDetail;
  std::vector<BlockLevel> block_levels{};
  Restarts restarts{};
  bool may_skip_last_level = false;
  /// Whether blocks are matched again from an affine map, if they show a large and even strain.
  bool may_restart_affine = false;
  bool is_affine_start = false;
  /// Whether the pose is refined along with the field, which may not move in every direction.
  bool refits_pose = false;
  /// If it is empty, it is chosen from the matched blocks.
  std::optional<Stiffness> stiffness{};
  /// The map to the frame of ring artefacts. If it is empty, their axis is looked for.
  std::optional<Affine> ring_axis{};
  PrecisionUse precision = PrecisionUse::kIfImagesAgree;
  /// The shortest wave that the precision step keeps, in working voxels. Giving one also forces that step. If it is
  /// empty, it follows from the texture and the noise.
  std::optional<double> resolution{};
  /// The level on which the detail step leaves the field.
  int detail_level = 1;

  LinearIterations linear_iterations{};

  /// With `fixed` for the volume that the user gave as such.
  PairSampling sampling_as_given() const {
    return is_exchanged ? PairSampling{sampling.spacing, sampling.moving, sampling.fixed, sampling.is_averaged}
                        : sampling;
  }
  /// That of the volumes as the user gave them, from the map of the volume that leads, and the other way round.
  Affine as_given(const Affine& map) const { return is_exchanged ? map.inverse() : map; }
};

/// Decides what the first look at the volumes tells: which one leads, and the working voxels.
Plan plan_images(const Scan& fixed, const Scan& moving, bool is_large, const RegistrationSettings& settings);

/// Adds the steps for a pair that is seen whole. `fixed` is the image that leads.
void plan_steps(const Pyramid& fixed, const MotionModel& motion, const FoundPose& pose,
                const RegistrationSettings& settings, Plan& plan);

}  // namespace volmatch
