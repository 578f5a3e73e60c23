// The constants of the pose search, which are part of `Tuning`.
#pragma once

namespace volmatch {

struct PoseTuning {
  // Pose: features

  /// Gradients below this share of the usual one count as flat.
  float orientation_floor = 0.05F;
  /// The smoothing passes of the wide average that is taken out of the gradients and of the features.
  int sharpening_passes = 4;
  /// The weight of a place in air, such as a couch, beside that of a place in the subject.
  float thin_weight = 0.1F;
  /// The weight of a place on an outline, beside that of a textured place.
  float flat_weight = 0.01F;
  /// A place is an outline where the wide average of its features has this share of their length.
  float most_coherence = 0.7F;

  // Pose: near the start

  /// Blocks are matched on the coarsest level that has at least this many voxels, which are called cells.
  int pose_cells = 3000;
  /// Each block is sought within this many cells.
  int pose_radius = 5;
  /// Blocks with less than this share of the strongest texture would match anywhere, and are left out.
  float faint_texture = 0.3F;
  /// A block agrees with a pose if its match lies within this many cells of it. Matches are whole cells.
  float match_tolerance = 1.5F;
  /// A pose near the start with this score spares the wide search. Wrong poses reach 0.35, for a small part.
  float clearly_right = 0.5F;

  // Pose: the wide search, which seeks the smaller volume (the part) in the larger (the whole). A radius is the part's
  // radius of gyration.

  /// A wide search takes at most this many billion dot products.
  float most_search_gigasteps = 1.3F;
  /// It also takes at most this many for each voxel. With half as many, thin slabs and small parts are lost.
  float search_steps_per_voxel = 4000;
  /// The radius spans this many cells if the budget allows it.
  float most_search_radius = 4.5F;
  /// The radius spans at least this many cells, whatever the budget.
  float least_search_radius = 2.5F;
  /// The radius of an elongated part counts as at most this multiple of the spread along its second axis. Its cells
  /// would otherwise be as long as it is wide.
  float most_elongation = 2.5F;
  /// The part's points are drawn from within this many radii of its middle. An even cube ends at 1.73.
  float search_point_reach = 1.7F;
  /// The whole's structure is taken to lie within this multiple of its spread. A box ends at 1.73 and a ball at 2.24.
  float whole_spreads = 2.2F;
  /// The part's middle may lie this share of a radius outside the whole, which leaves a quarter of it overlapping.
  float overhang = 0.4F;
  /// The turns that are tried lie so close that any other moves a point at the radius by at most this many cells.
  float turn_tolerance = 1.1F;
  /// Sizes are tried this factor apart, two each way, with the turns that take axes to axes. Climbing covers the rest.
  float size_step = 1.2F;

  // Pose: climbing to the best score

  /// This many poses from each wide search climb on cells of a middle size.
  int first_finalists = 40;
  /// This many do if none of those stands out.
  int more_finalists = 160;
  /// A pose stands out if it has this multiple of the next one's score.
  float clear_margin = 1.7F;
  /// The radius spans this many of the middle cells.
  float middle_radius_cells = 8;
  /// The number of points that score a pose on the middle cells.
  int middle_points = 512;
  /// This many of the best poses then climb on fine cells.
  int last_finalists = 8;
  /// The radius spans this many of the fine cells.
  float fine_radius_cells = 16;
  /// The number of points that score a pose on the fine cells.
  int fine_points = 4096;
  /// The number of rounds with a whole step. As many follow with half a step.
  int climbing_rounds = 2;
  /// A whole step, in cells. A score's peak is a parabola for about half a cell.
  float climbing_step = 0.6F;
  /// Climbing draws its points from within this many radii, which is all of a part but its strays.
  float climbing_point_reach = 3;
  /// The whole is cut into at most this many cells, which bounds the memory for a small part in a large whole.
  float most_feature_cells = 400'000;

  // Pose: the choice

  /// Two poses count as different if they place the part this many radii apart.
  float other_pose_distance = 0.5F;
  /// A pose replaces the start only if its score is higher by this share.
  float clearly_better = 0.1F;
  /// A pose far from the start must score higher by this further share.
  float far_better = 0.3F;
  /// A pose that changes the size must score higher by this further share.
  float scaled_better = 0.15F;
  /// A pose with a large turn must score higher by this further share. Two subjects mostly lie alike, and among all
  /// turns chance reaches higher than among the few slight ones.
  float turned_better = 0.3F;
};

}  // namespace volmatch
