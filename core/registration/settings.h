// What users can choose about a registration.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "core/registration/tuning/brick_sizes.h"
#include "core/registration/tuning/tuning.h"
#include "core/volume.h"

namespace volmatch {

enum class Model { kTranslation, kRigid, kAffine, kDeformable };

class Term;
struct Guidance;

constexpr int kMostBlockCandidates = 4096;

/// What a Guidance means for the working voxels and the memory. The counts are known before any voxel is read.
struct GuidanceSize {
  int further_channels = 0, label_maps = 0;
  /// How many times as large the sample is in the moving volume.
  double magnification = 1;
  /// Smooth images are averaged down to no longer voxels than this, so that the usual body keeps its shape.
  double longest_voxel = std::numeric_limits<double>::infinity();
};

struct RegistrationSettings {
  Model model = Model::kDeformable;
  std::optional<Affine> initial{};
  /// A field to start from in place of `initial`, on any grid in the fixed volume's unit.
  std::shared_ptr<const Volume> initial_field{};
  /// The pose moves no point further than this from the start, in the fixed volume's unit.
  std::optional<double> max_shift{};
  /// Whether the moving volume is a frame of the fixed one's series, and so lies near the start. A linear model then
  /// takes a shorter search and fewer iterations.
  bool is_near_start = false;
  /// Whether an earlier registration has shown that the volumes match at `initial`. Then the pose is sought only
  /// nearby, an `initial_field` is refined with no search, and the verdict is not tried again.
  bool is_start_proven = false;
  /// What the fit listens to beside the images.
  std::vector<std::shared_ptr<const Term>> terms{};
  /// Null without any.
  std::shared_ptr<const Guidance> guidance{};
  GuidanceSize guidance_size{};
  /// The one axis of the fixed grid along which the field may move points.
  std::optional<int> along{};
  /// Whether the whole fit is written whatever the verdict.
  bool force = false;
  float smoothness = 1;
  /// The shortest wavelength that the field is to keep, in the fixed volume's unit. If it is empty, it follows from the
  /// texture and the noise.
  std::optional<double> resolution{};
  /// The block search's windows, in steps of each level.
  std::optional<Int3> patch{}, search{};
  /// Fixed voxels. Only they and their surroundings are read and computed, and the outputs cover only them: see
  /// `region_grid`.
  std::optional<Box> region{};
  /// The field, the confidence and the uncertainty are written at every `step`th voxel, from the region's first.
  int step = 1;
  bool with_field = true;
  bool with_confidence = false;
  bool with_uncertainty = false;
  bool with_uncertainty_axes = false;
  /// Also gives the field at every voxel, where `step` is above 1.
  bool with_dense_field = false;
  std::optional<std::int64_t> memory_limit{};
  Tuning tuning{};
  BrickSizes bricks{};

  /// `initial`, or else the headers' pose.
  Affine start() const { return initial.value_or(Affine{}); }
};

}  // namespace volmatch
