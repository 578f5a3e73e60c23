// The constants of the pose search, which are part of `Tuning`.
#pragma once

namespace volmatch {

struct PoseTuning {
  // Pose: features

  /// Gradients below this share of the usual one count as flat.
  float orientation_floor = 0.05F;
  /// The passes of the wide average that is taken out of the gradients and of the features, and that tells outlines
  /// from texture.
  int sharpening_passes = 4;
  /// The weight of a place in air, such as a couch, beside one in the subject.
  float thin_weight = 0.1F;
  /// Where the wide average has the second share of the features' length, a place is an outline and has the first
  /// weight.
  float flat_weight = 0.01F;
  float most_coherence = 0.7F;

  // Pose: the search. Lengths of cells are given as the cells in the smaller volume's radius of gyration.

  /// The blocks around the start are matched on the coarsest level with this many cells, within this radius.
  int pose_cells = 3000;
  int pose_radius = 5;
  /// Blocks with less than this share of the strongest texture would match anywhere.
  float faint_texture = 0.3F;
  /// Matches are whole cells, so one within this many agrees with a pose.
  float match_tolerance = 1.5F;
  /// A pose near the start with this score spares the wide search. Wrong poses reach 0.35, in a small part.
  float clearly_right = 0.5F;
  /// Each of the two wide searches takes at most so many billion dot products, and so many for each voxel, of which at
  /// least so many are counted. With half the products for each voxel, thin slabs and small parts are lost.
  float most_search_gigasteps = 1.3F;
  float search_steps_per_voxel = 4000;
  int least_search_voxels = 16384;
  float most_search_radius = 4.5F;
  float least_search_radius = 2.5F;
  /// Only the middle of an elongated part counts: at most this times the spread along its second axis. Its cells would
  /// otherwise be as long as it is wide.
  float most_elongation = 2.5F;
  /// A part's points lie within this many of its radii, but for a few. An even cube ends at 1.73.
  float search_point_reach = 1.7F;
  /// The whole's structure lies within the first times its spread, where an even box ends at 1.73 and a ball at 2.24.
  /// The part's middle goes past that by the second share of its radius, which leaves a quarter of it overlapping.
  float whole_spreads = 2.2F;
  float overhang = 0.4F;
  /// Every turn is within the first number of cells, at the radius, of one that is tried, and within the second angle
  /// in radians, past which features no longer agree.
  float turn_tolerance = 1.1F;
  float most_turn_gap = 0.6F;
  /// Sizes are tried this factor apart, two each way, and climbing covers the rest up to 1.5. They are tried with the
  /// axes' turns and those within so many degrees of none, since all turns would take three times as long.
  float size_step = 1.2F;
  float scaled_turn_degrees = 30;
  /// Subjects lie along the scanner's axes far more often than not, so those turns score this much more.
  float axis_turn_bonus = 1.25F;
  /// So many poses from each wide search climb on middle cells with so many points, and the best then on fine ones.
  int first_finalists = 40;
  float middle_radius_cells = 8;
  int middle_points = 512;
  int last_finalists = 8;
  float fine_radius_cells = 16;
  int fine_points = 4096;
  /// If the best then has less than the first times another's score, so many climb.
  float clear_margin = 1.7F;
  int more_finalists = 160;
  /// The best of those further poses is taken only if it is this many times as good as the first.
  float second_margin = 1.2F;
  /// So many rounds take a step of so many cells, and as many then half of it. A score's peak is a parabola for about
  /// half a cell.
  int climbing_rounds = 2;
  float climbing_step = 0.6F;
  /// Climbing draws points from this many radii, which is all of a part but its strays.
  float climbing_point_reach = 3;
  /// Bounds the memory for a small part in a large whole.
  float most_feature_cells = 400'000;
  /// Poses that are this many radii apart are different ones.
  float other_pose_distance = 0.5F;
  /// The shares by which a pose must beat the start, a far one must beat it besides, and one that scales again.
  float clearly_better = 0.1F;
  float far_better = 0.3F;
  float scaled_better = 0.15F;
  /// The share by which a turned pose must beat one that is not. Two subjects mostly lie alike, and among all turns
  /// chance reaches higher than among the few slight ones.
  float turned_better = 0.3F;
  /// What a pose loses of its score if it is far from the start, and also from the start with the volumes' middles on
  /// each other. That is about as much as chance scores differ.
  float off_centre_cost = 0.04F;
};

}  // namespace volmatch
