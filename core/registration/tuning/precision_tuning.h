// The constants of the precision step, which are part of `Tuning`.
#pragma once

namespace volmatch {

struct PrecisionTuning {
  // Precision: when it runs. The misalignment is the shift, in voxels, that would leave as much unexplained at edges
  // as a local gain and offset do.

  /// Up to this misalignment the images are taken to show one sample. Samples in a scanner give 0.03 to 0.12, and
  /// moving anatomy 0.15 and more.
  float most_misalignment = 0.135F;
  /// The images explain each other if they leave less than this share of the variance.
  float most_unexplained = 0.15F;
  /// The residual counts as noise if it is at most this many times as large at edges as in quiet places.
  float most_edge_excess = 1.6F;
  /// The residual is noise alone if the mean product of its square and the squared gradient is at most this multiple of
  /// the product of their means. Noise gives up to 1, and a difference in shape 1.25 and more.
  float most_gradient_coupling = 1.1F;
  /// If the coarsest part of the refined field raises the pose's similarity by this factor, the shapes really differ.
  /// Artefacts give up to 1.15, and a breath 1.4 and more.
  float least_coarse_gain = 1.25F;
  /// Above `most_misalignment`, the smooth field replaces the refined one if it cuts the residual's variance to this
  /// share, times the number of signs that the images show one sample.
  float most_variance_left = 0.55F;
  /// A flexible field explains this share of the dissimilarity that the smooth field leaves, by following noise alone.
  float chance_gain = 0.09F;
  /// Above `most_misalignment`, only the pose is written if the smooth field keeps less than this share of the pose's
  /// own similarity.
  float least_kept_similarity = 0.93F;
  /// If the bending penalty has been relaxed by this share on average, the flexible field stays. From half this share
  /// on, the smooth and the flexible field are blended.
  float most_yielded_share = 0.115F;
  /// A place with a relaxed penalty counts as changed in shape if its voxels still lose this share of their weight as
  /// outliers.
  float changed_outliers = 0.6F;
  /// If more than this share of the structure has changed its shape, the refined field stays everywhere.
  float most_changed_share = 0.3F;
  /// The bricks of a large pair need no search where the overview is nowhere off by more than this many voxels.
  float close_shift = 0.3F;

  // Precision: comparing the images

  /// The images are compared anew at most this many times.
  int precise_rounds = 5;
  /// The rounds stop once the field moves by less than this many voxels.
  float converged_precision = 0.01F;
  /// Variances below this share of the contrast are no structure.
  float precise_noise_floor = 0.01F;
  /// The noise's variance counts as at least this share of the contrast.
  float least_noise_variance = 1e-4F;
  /// A place whose residuals have this multiple of the usual variance has half the weight.
  float outlier_variance = 2.1F;
  /// A direction has texture where the images' mean gradient has this multiple of the power of half their difference.
  float least_gradient_ratio = 1.15F;

  // Precision: the filter. Information is the squared change of the images under a shift of one voxel, over their
  // noise.

  /// In voxels: the resolution for strong texture. A longer one reads the atrophy of a hippocampus too small.
  float clean_resolution = 29;
  /// Below this information the resolution grows, so that the field's noise stays under about a tenth of a voxel.
  float faint_information = 0.85F;
  /// In voxels: stretching costs as much as a misfit over this length would. So weak a penalty
  /// straightens the field only where there is no texture.
  float stretch_length = 0.45F;
  /// The conjugate-gradient iterations of one solve.
  int bending_iterations = 8;

  // Precision: yielding, which is relaxing the bending penalty at a place so that shorter waves get through. A force
  // is the gradient of the images' mismatch with respect to a knot's displacement.

  /// The penalty yields where the forces that remain after the fit have this multiple of the power that noise gives
  /// them.
  float yield_significance = 1.9F;
  /// Above this misalignment, `yield_significance` grows with the misalignment's fourth power.
  float trusted_misalignment = 0.17F;
  /// How steeply the penalty falls as the forces pass `yield_significance`.
  float yield_rate = 10;
  /// The penalty comes back where the field bends less than this multiple of what noise gives.
  float least_yielded_bending = 4;
  /// This share of the bending penalty is left where it has yielded fully.
  float least_bending_share = 0.0003F;
  /// Where less than this share of the bending penalty is left, each node is fitted by itself at the end.
  float fine_share = 0.06F;
  /// The images are compared this many more times for that fit of single nodes.
  int fine_rounds = 2;

  // Precision: jumps

  /// The two sides of a ramp are read this many nodes away, since a smooth fit leaves a jump as a wide ramp.
  int jump_reach = 6;
  /// In voxels: sides that differ by less are no jump.
  float least_jump = 0.75F;
  /// A voxel whose squared residual is this multiple of the noise's variance votes half against a side.
  float jump_noise = 118;
  /// A node's own votes have this share beside its neighbours'.
  float own_vote = 0.25F;
  /// A jump must take this share off what the ramp leaves unexplained.
  float jump_proof = 0.15F;
  /// Beyond `jump_proof`, a jump must gain this many votes for each voxel of its surroundings. Chance gives up to a
  /// quarter of it.
  float least_jump_gain = 0.002F;
};

}  // namespace volmatch
