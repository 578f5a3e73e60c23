// The constants of the precision step, which are part of `Tuning`.
#pragma once

namespace volmatch {

struct PrecisionTuning {
  // Precision

  /// The step runs if what a local gain and offset leave unexplained at edges is what a shift of so many voxels would.
  /// Samples in a scanner give 0.03 to 0.12, and moving anatomy 0.15 and more.
  float most_misalignment = 0.135F;
  /// It is tried up to this, times the stiffness: grains that turn are further off, but blocks match them smoothly.
  float most_tried_misalignment = 0.22F;
  /// It is also tried if that is less than the first share of the variance, and at most the second times as large at
  /// edges as in quiet places (noise gives 1 to 1.3).
  float most_unexplained = 0.15F;
  float most_edge_excess = 1.45F;
  /// A tried fit that first moves the field by more voxels than this on average has followed shading or streaks.
  float most_precision_move = 0.32F;
  /// It must end in noise alone, or leave at most this share of the residual. Hearts and lungs leave a half.
  float most_variance_left = 0.33F;
  /// The bricks of a large pair need no search where the overview is nowhere off by more than so many voxels.
  float close_shift = 0.3F;
  int precise_rounds = 4;
  /// From the third on, each keeps this share of the one before.
  float round_memory = 0.2F;
  /// The rounds stop once the mean fourth power of the moves is that of this many voxels.
  float converged_precision = 0.005F;
  /// From the second on, moves below both the first multiple of the predicted error and the second length only exchange
  /// one noise for another. Grains that turn predict large errors, and do gain from every round.
  float converged_to_noise = 1.7F;
  float most_converged_move = 0.03F;
  /// Variances below the first share of the contrast are no structure, and no noise is below the second.
  float precise_noise_floor = 0.01F;
  float least_noise_variance = 1e-4F;
  /// A place whose residuals have this multiple of the usual variance has half the weight.
  float outlier_variance = 2.1F;
  /// Where more of the weight than this is lost, the refined field comes back.
  float most_outliers = 0.85F;

  // Precision: what a window takes from its own voxels

  /// What chance gains is the first times the lower quartile in the finest windows, and the second times that in
  /// coarser ones. Above the third it is no noise, but motion.
  float noise_over_quartile = 2.2F;
  float coarse_noise = 2.4F;
  float most_noise = 0.33F;
  /// Gains are measured under a ridge of the first share of the mean curvature, and no ridge is below the second of
  /// that.
  float model_ridge = 0.007F;
  float least_ridge = 0.1F;
  /// A change is taken where its gain is so many times that of chance: at the node, near it, or in a wide window.
  float own_significance = 8;
  float near_significance = 4.8F;
  float wide_significance = 2;
  /// Toward its neighbours, a gain counts as at most this.
  float evidence_cap = 2.2F;
  /// Any gain above that of chance is enough under a window whose own was this much above it.
  float parent_scale = 1.5F;
  /// There the ridge is up to 1 plus the first times lower. A gain that a wide window shares counts less, by the
  /// second: only a lone feature is likely to have finer ones in it.
  float ridge_help = 2.2F;
  float spread_penalty = 3;
  /// Wiener's ridge is scaled by the first. The second share of the changes' spread is that of the wide window, and the
  /// third lies in all directions.
  float wiener_ridge = 0.4F;
  float wide_share = 0.323F;
  float isotropy = 0.02F;
  /// Short waves go where their mean square is below this multiple of the predicted variance.
  float highest_ripple = 0.7F;
  /// So do those up to twice as long, below this.
  float highest_long_ripple = 0.4F;
  /// A place with more than this multiple of the median variance is a lone feature, whose short waves are its edges.
  float lone_variance = 60;
  /// Uneven texture shifts a window's fit by at most about so many voxels.
  float most_evening = 0.301F;

  // Precision: jumps. A misfit is tolerated up to a multiple of the noise, and a length in voxels.

  /// Of a window to the windows in it.
  float purity_noise = 14.4F;
  float purity_tolerance = 0.0057F;
  /// Of the finest windows to their nodes.
  float fine_purity_noise = 1.7F;
  float fine_purity_tolerance = 0.015F;
  /// Of a window to the one that it inherits from, and of a node.
  float agreement_noise = 45.9F;
  float agreement_tolerance = 0.037F;
  float side_tolerance = 0.5F;
  /// The weight of the windows just beyond a node, which count only where the nearer ones lie across a jump.
  float faint_weight = 0.035F;
  /// That is where those keep less than this share of their weight, for a window and for a node.
  float least_trust = 0.5F;
  float least_fine_trust = 0.25F;
  /// The first round trusts few windows fully, and its field is only a start.
  float first_fine_trust = 0.05F;
  /// The two sides of a ramp are read the first so many nodes away, and differ by at least the second, in voxels.
  int jump_reach = 3;
  float least_jump = 1.94F;
  /// Refinement leaves a large slip as a wide ramp.
  int first_jump_reach = 6;
  /// A voxel whose squared residual is this multiple of the smoothed images' noise votes half against a side.
  float jump_noise = 118;
  /// A node's own votes have the first share beside its neighbours', and a side may cost the second more than the ramp.
  float own_vote = 0.25F;
  float jump_margin = 0.087F;
};

}  // namespace volmatch
