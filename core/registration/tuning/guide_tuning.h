// The constants of guidance by landmarks, labels, rigid bodies, one axis and further channels.
#pragma once

namespace volmatch {

struct GuideTuning {
  // The start

  /// The pose of the points is taken if the pose of the images misses the points by this share of the fixed volume's
  /// radius, which is further than block matching reaches.
  float unreachable_miss = 0.3F;
  /// If the images agree so many times better once the start is bent to the points, no search starts again from the
  /// pose. A bent worm reaches 2.2, and a deep breath 1.4.
  float decisive_bend = 1.75F;
  /// From this magnification on, each volume gets working voxels of its own size, and no pose is searched for.
  float least_magnification = 1.35F;
  /// A landmark is in doubt if the others miss it by this many times their usual miss.
  float doubted_miss = 5;
  /// No landmark is in doubt that the others miss by fewer working voxels than this.
  float least_doubted_voxels = 4;
  /// Points agree with each other if the others usually miss one by less than this share of their cloud's radius. A
  /// bent worm gives 0.1, and lists in different orders about 1.
  float most_disagreement = 0.35F;
  /// A landmark in doubt is kept if the gradients around its two points correlate by at least this. Unrelated places
  /// reach 0.25.
  float vouching_correlation = 0.35F;

  // Landmarks and labels

  /// The curvature with which a landmark pulls. A node with good texture has about 10.
  float landmark_weight = 100;
  /// In block matching, a unit of a guide's curvature weighs this many times as much as a typical node's best match.
  float anchor_weight = 2;
  /// The weight of the labels' squared differences in refinement.
  float label_weight = 50;
  /// The weight of the labels in block matching, beside 1 for the images.
  float label_block_weight = 2;
  /// Labels vouch for a match if on average this share of each ends in its partner.
  float vouching_overlap = 0.7F;
  /// The detail step, which follows the images alone, slows to half where guides have this curvature.
  float guided_curvature = 4;

  // Rigid bodies

  /// The working voxels that the median body keeps, where smooth images would be averaged down.
  float body_voxels = 2000;
  /// The most Gauss-Newton iterations of a body.
  int body_iterations = 16;
  /// A body has converged once it moves by fewer working voxels than this.
  float converged_body_move = 0.01F;
  /// Grey values place a body only if they correlate by at least this. Otherwise it keeps the place that the field
  /// gave.
  float least_body_correlation = 0.7F;
  /// The passes of smoothing by which a body's motion fades into the field around it.
  int body_blending = 3;

  // One axis

  /// The field cannot make up for an error of the pose across its axis, so the pose gets this many iterations before
  /// each level of refinement.
  int pose_refits = 2;
  /// The regulariser's weight, as a share of the usual one. Any edge that is not parallel to the axis fixes the one
  /// unknown of its place, so the field needs less help from its neighbours.
  float along_smoothness = 0.25F;
};

}  // namespace volmatch
