// Every constant of the method. tests/sweep overrides them by name, and docs/method.md explains the terms.
#pragma once

namespace volmatch {

struct Tuning {
  // Working images

  /// Detail is as long as the lag at which the correlation of gradients falls to this.
  float detail_correlation = 0.5F;
  /// Detail that is this many voxels long is oversampled. Scans at their own resolution measure 0.5 to 1.4.
  float oversampled_detail = 1.6F;
  /// Fixed voxels that are this near to cubes stay as they are: resampling costs a hundredth of a voxel.
  float cube_tolerance = 0.03F;
  /// The moving image is interpolated at each warp anyway, so its voxels may differ more.
  float moving_tolerance = 0.2F;
  /// Where cutting thick slices into cubes would multiply the voxels by more than the first, the cubes grow by up to
  /// the second. That bounds time and memory.
  float most_upsampling = 8;
  float most_coarsening = 2;

  // Descriptors. Noise floors are multiples of the median squared difference between neighbours.

  /// Searches gain from sensitive descriptors.
  float search_noise_floor = 0.3F;
  /// Refinement gains from quiet ones.
  float refinement_noise_floor = 1;

  // Pose

  /// With fewer cells, a wrong pose can look as good as the right one.
  int pose_cells = 3000;

  // Block matching

  /// The coarsest level has at most this many steps a side.
  int coarsest_steps = 40;
  /// Its search reaches a fifth of the extent, within these radii.
  int least_top_radius = 5;
  int most_top_radius = 7;
  /// Organs that slide are lost at the coarsest level, so the levels below it still search widely.
  int middle_radius = 4;
  /// The last level has only to come within the reach of refinement.
  int last_radius = 2;
  /// They also carry one organ's motion across a boundary, so those levels search from the pose alone too. That result
  /// is taken unless its similarity, smoothed so often, is lower by this much.
  int fusion_smoothing = 2;
  float fusion_margin = 0.03F;
  /// The template's side, in steps.
  int template_steps = 6;
  /// Descriptors are pooled over at most 2^this voxels. That keeps small structures that a shrunken image loses.
  int most_pooling = 3;
  /// A candidate outside the moving volume costs this share of the way from the node's least cost to its mean, so
  /// that the field neither flees the overlap nor is drawn into it.
  float unknown_cost = 0.7F;
  /// The weight of a node in a flat place, as a share of the usual distinctness.
  float least_block_weight = 0.02F;
  /// The pull toward the neighbours starts at this share of the usual distinctness, and grows a hundredfold.
  float first_coupling = 0.005F;
  float coupling_growth = 2.5F;
  int coupling_rounds = 6;

  // Refinement: the data terms

  float descriptor_weight = 3;
  /// Above this, in descriptor levels, the cost grows like the residual and not like its square.
  float small_residual = 8;
  float intensity_weight = 4;
  float intensity_noise_floor = 0.3F;
  /// Caps the intensity term's weight where the local correlation is near 1.
  float least_mismatch = 0.3F;

  // Refinement: the regulariser

  /// The weight of the squared gradient.
  float diffusion_weight = 0.25F;
  /// The weight of the gradient's size, which lets organs slide.
  float total_variation_weight = 0.9F;
  /// Below this strain the total variation is quadratic too.
  float small_strain = 0.05F;
  /// This share of the field's wide average is not regularised, so that an even strain costs little.
  float free_low_frequencies = 0.9F;
  /// Below this Jacobian determinant the stiffness rises at this slope, which keeps folds away.
  float crushed_determinant = 0.4F;
  float hardening = 60;
  /// Block matches between scans of one subject have about the first roughness, between two subjects the second.
  float smooth_roughness = 0.32F;
  float rough_roughness = 0.52F;
  /// The stiffness for the second: shapes that really differ need weak regularisation.
  float least_stiffness = 0.2F;

  // Refinement: the solver

  /// Gauss-Newton iterations at full and at half resolution.
  int iterations = 8;
  int coarse_iterations = 12;
  /// In nodes. The linearisation holds no further.
  float longest_update = 0.5F;
  /// Noise adds curvature that is not there, so updates fall short. Momentum makes up for it.
  float momentum = 0.2F;
  float damping = 0.005F;
  int sweeps = 10;
  /// Of the errors that the sweeps aim at. Coarser levels take the slower ones.
  float slowest_decay = 0.98F;
  /// How far a tile of the refinement reaches past its core, in voxels.
  int tile_margin = 16;

  // Rigid and affine models

  int coarse_linear_iterations = 12;
  int fine_linear_iterations = 8;
  int precise_linear_iterations = 4;
  /// Twelve parameters gain nothing from a level with more million voxels than this.
  int most_linear_megavoxels = 25;

  /// A frame of a series lies so near its reference that the search for the pose, and these iterations, are enough.
  int frame_coarse_iterations = 5;
  int frame_fine_iterations = 2;
  int frame_precise_iterations = 2;
  /// One that has moved further, as a share of the volume's diagonal, is registered like any pair.
  float most_frame_motion = 0.1F;

  // Precision

  /// Images differ by noise alone if a local gain and offset leave less than this share of the variance unexplained,
  float most_unexplained = 0.15F;
  /// and that is as large in quiet places as at edges (1 to 1.5 times; differences in anatomy give 3 to 10),
  float most_edge_excess = 2.3F;
  /// or the excess is this small a share, as the first field's own error is where there is little noise.
  float negligible_excess = 0.003F;
  /// Where the images correspond, the intensity term can be trusted far more than in refinement.
  float precise_noise_floor = 0.01F;
  float precise_least_mismatch = 0.02F;
  int precision_rounds = 3;
  /// Iterations of the spline fit for each spacing of its control points.
  int spline_iterations = 6;
  /// Smoothing ties neighbouring cells' noise together, so holding out favours this many iterations too many.
  int held_out_excess = 2;
  float over_relaxation = 1.5F;
  /// As a share of the mean curvature. Where the images say less, the field is left to the coarser spacings.
  float spline_ridge = 0.1F;
  /// Where the spline leaves this many times the residual of the refined field, as at a crack, that field stays.
  float worse_fit = 1.5F;

  // Folds

  /// The least Jacobian determinant at a corner of a cell of nodes.
  float least_corner_determinant = 0.03F;

  // Verdict

  /// Unrelated pairs reach 0.08, and the MR and the CT of two different people 0.19.
  float least_trusted_similarity = 0.13F;
  /// With fewer descriptors than this, chance can reach that too.
  int least_descriptors = 3000;
};

}  // namespace volmatch
