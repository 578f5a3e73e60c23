// What a registration hands out. Nothing here is ever an input of the method.
#pragma once

#include "core/registration/guides/bodies.h"
#include "core/registration/output/field_statistics.h"
#include "core/registration/quality/verdict.h"
#include "core/registration/terms/stiffness.h"

namespace volmatch {

/// What is written. A field or a pose that the images do not support would only do harm.
enum class Outcome { kStart, kPose, kFit };

/// What was chosen from the data.
struct Decisions {
  /// The side of a working voxel and the length of the finest detail, in the fixed volume's unit. 0 if nothing was
  /// computed.
  double working_spacing = 0, detail = 0;
  Int3 working_size{};
  int noise_smoothing = 0;
  /// Whether a constant background was taken as the absence of data.
  bool fixed_background_missing = false, moving_background_missing = false;
  /// Whether both volumes have the fixed pattern of one camera, which was subtracted.
  bool camera_pattern_removed = false;
  /// Whether the voxels in the narrow gaps of a fine mask have counted too.
  bool mask_gaps_closed = false;
  bool wide_pose_search = false;
  /// Whether the pose went as far as the largest shift allows.
  bool max_shift_reached = false;
  /// Whether the field starts from an affine map, because the strain is large and even.
  bool affine_start = false;
  int block_levels = 0;
  Stiffness stiffness{};
  /// Whether both images have rings at the same place, which were taken out for the last fits.
  bool rings_removed = false;
  /// Whether the images differ by noise alone, and so were fitted again on their intensities.
  bool precision_fit = false;
  /// From 0 to 1: how much of the structure was followed down to the voxel, because the shapes differ there.
  float detail_weight = 0;
  Outcome outcome = Outcome::kStart;
  /// The tiles of the refinement at full resolution, and their cores in working voxels. These follow the memory.
  std::int64_t tiles = 1;
  Int3 tile{};
};

/// What became of the guidance. Each list is empty if nothing was computed.
struct GuidanceReport {
  /// For each landmark: how far the result misses its moving point. NaN outside what was registered.
  std::vector<double> landmark_misses{};
  /// The places in that list of those that were left out, because neither the others nor the images bear them out.
  std::vector<std::size_t> doubted_landmarks{};
  /// For each shared label: see LabelTerm::overlaps.
  std::vector<double> label_overlaps{};
  /// For the inputs and then each further channel: its similarity on a coarse level, or NaN if it is blank.
  std::vector<double> channel_similarities{};
  /// For each structure of the bodies.
  std::vector<BodyMotion> bodies{};
};

struct Report {
  /// The pose of a deformable registration, and else the whole result.
  Affine linear{};
  Verdict verdict{};
  FieldStatistics statistics{};
  Decisions decisions{};
  /// The uncertainty's mean over the structure, and the shortest wavelength that keeps 90% of its amplitude, in the
  /// field's unit. They are empty if the volumes did not match, and the second if there is only a linear map.
  std::optional<double> typical_uncertainty{}, resolution{};
  /// A unit vector along which the images say next to nothing about the motion, as along fibres.
  std::optional<Double3> unmeasured_direction{};
  /// SDlogJ: the standard deviation of the logarithm of the Jacobian determinant, over the structure.
  double log_jacobian_deviation = 0;
  GuidanceReport guidance{};
};

/// Any may be null. Their grids come from `region_grid`.
struct Sinks {
  VolumeSink* field = nullptr;        ///< Three floats at every `step`th fixed voxel.
  VolumeSink* dense_field = nullptr;  ///< At every voxel, if `step` is above 1.
  VolumeSink* confidence = nullptr;   ///< One float, on the grid of `field`.
  VolumeSink* uncertainty = nullptr;  ///< Likewise: the predicted root-mean-square length of the error, in its unit.
  VolumeSink* uncertainty_axes = nullptr;  ///< Three floats: the predicted error along x, y and z.
};

}  // namespace volmatch
