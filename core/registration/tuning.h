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
  float refinement_noise_floor = 0.353F;

  // Shared content

  /// Values within this share of the usual range from its dark end are air.
  float air_level = 0.12F;
  /// Faint noise in the air lowers the contrast to no less than this share of the subject's.
  float least_contrast_share = 0.25F;
  /// Where neighbouring differences correlate less than the first, an image is mostly white noise. It is smoothed once
  /// more for each step of the second below that.
  float noisy_correlation = -0.27F;
  float noise_blur_step = 0.12F;
  /// Backgrounds that cut the subject at the same voxel in this share of lines are the rim of a view.
  float shared_rim = 0.85F;
  /// A background on which this share of the other volume's tissue lies is the absence of data. Two people's brains
  /// reach 0.1, and a head on a stripped brain 0.5.
  float hidden_tissue = 0.2F;

  // Pose: features

  /// Gradients below this share of the usual one count as flat.
  float orientation_floor = 0.05F;
  /// The passes of the wide average that is taken out of the features, and that tells outlines from texture.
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
  /// Each of the two wide searches takes at most so many billion dot products, and so many for each voxel.
  float most_search_gigasteps = 1.3F;
  float search_steps_per_voxel = 4000;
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
  int climbing_rounds = 4;
  /// In cells, and half that in the later rounds. A score's peak is a parabola for about half a cell.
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
  /// Coarse levels also carry one organ's motion across a boundary, so the middle ones search from rest too. That
  /// result is taken unless its similarity, smoothed so often, is lower by this much.
  int fusion_smoothing = 2;
  float fusion_margin = 0.07F;
  /// Rest is the start if that has this share of the pose's score, and else the pose.
  float plausible_start = 0.25F;
  /// Above this score of the pose, the last level searches from it too.
  float nearly_rigid = 0.4F;
  /// Blocks are matched again from the field's affine part if that has this strain, and this share of the field's gain.
  float large_strain = 0.12F;
  float even_strain_gain = 0.7F;
  /// That is judged on a level with at most the first voxels, and the subjects' shapes on one with the second.
  float most_even_strain_voxels = 1.05e6F;
  float most_shape_voxels = 20'000;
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

  float descriptor_weight = 3.87F;
  /// Above this, in descriptor levels, the cost grows like the residual and not like its square.
  float small_residual = 12.7F;
  float intensity_weight = 4.43F;
  float intensity_noise_floor = 0.201F;
  /// Caps the intensity term's weight where the local correlation is near 1.
  float least_mismatch = 0.833F;
  /// In like contrasts, a small window's means may differ from a wide one's fit by this share of the usual range before
  /// that takes over. Less harms a lung, whose density changes.
  float shading = 0.08F;

  // Refinement: the regulariser

  /// The weight of the squared gradient.
  float diffusion_weight = 0.821F;
  /// The weight of the gradient's size, which lets organs slide.
  float total_variation_weight = 2.05F;
  /// Below this strain the total variation is quadratic too.
  float small_strain = 0.08F;
  /// This share of the field's wide average is not regularised, so that an even strain costs little.
  float free_low_frequencies = 0.87F;
  /// At half resolution, both weights are this share as high.
  float coarse_stiffness = 0.34F;
  /// Where the Jacobian determinant toward either image is below this, the stiffness rises at this slope. That keeps
  /// folds away.
  float crushed_determinant = 0.38F;
  float hardening = 15;
  /// Block matches between scans of one subject have about the first roughness, between two subjects the second.
  float smooth_roughness = 0.216F;
  float rough_roughness = 0.567F;
  /// The stiffness for the second: shapes that really differ need weak regularisation.
  float least_stiffness = 0.122F;
  /// A pair that is held at least this stiffly may share ring artefacts.
  float one_subject_stiffness = 0.3F;

  /// Where the roughness around a node passes this strain, the stiffness falls to the second share.
  float yield_strain = 0.174F;
  float least_yielding_stiffness = 0.016F;
  /// That happens not at all if the local correlations' signs agree as little as the first, and fully at the second.
  /// Unlike contrasts reach 0.73, and like ones 0.97 or more.
  float other_contrast = 0.85F;
  float same_contrast = 0.96F;

  // Refinement: the solver

  /// Gauss-Newton iterations at full and at half resolution.
  int iterations = 8;
  int coarse_iterations = 10;
  /// In nodes. The linearisation holds no further.
  float longest_update = 0.5F;
  /// Noise adds curvature that is not there, so updates fall short. Momentum makes up for it.
  float momentum = 0.52F;
  float damping = 0.005F;
  /// They stop once the mean fourth power of the moves is that of the first so many nodes, or of the second and hardly
  /// falls.
  float converged_move = 0.015F;
  float stalled_move = 0.06F;
  /// The shares that a node's equations and its update take from its neighbours.
  float equation_smoothing = 0.6F;
  float update_smoothing = 0.25F;
  int sweeps = 4;
  /// Of the errors that the sweeps aim at. Coarser levels take the slower ones.
  float slowest_decay = 0.98F;
  /// How far a tile of the refinement reaches past its core, in voxels.
  int tile_margin = 16;

  // Detail

  /// The roughness of the refined field around a place, plus its mean, lets detail in by half where it is this. One
  /// patient's lung stays well below that, and two people's brains above.
  float detail_roughness = 0.85F;
  /// Below this mean the step is left out.
  float least_suppleness = 0.05F;
  int detail_steps = 10;
  /// Each step goes this share of the way that its force asks, and at most so many voxels.
  float detail_rate = 1.2F;
  float longest_detail_step = 0.7F;
  /// Steps are short where the curvature is below the first, or the second times the squared residual.
  float detail_damping = 0.026F;
  float detail_residual_damping = 0.32F;
  /// With each step, the detail goes this share of the way to its neighbours' mean.
  float detail_diffusion = 0.35F;
  /// Steps slow to half where the detail's gradient has this size.
  float steepest_detail = 1.38F;
  /// They stop where the refined field's Jacobian determinant toward either image is this, and slow below twice that.
  float squeezed_determinant = 0.138F;
  /// The composed field goes this share of the way to its smoothed self. Kinks between voxels match little, and no
  /// field on the other volume's grid could undo them.
  float kink_smoothing = 0.6F;
  /// A larger working image keeps its detail at every second voxel, which bounds the memory.
  float most_detail_voxels = 33e6F;

  // Rigid and affine models

  int coarse_linear_iterations = 12;
  int fine_linear_iterations = 8;
  int precise_linear_iterations = 4;
  /// The first two kinds stop once no voxel moves by this many. All later moves together would be shorter still.
  float converged_linear_move = 0.01F;
  /// The weight of a place in air, beside one in the subject.
  float linear_thin_weight = 0.003F;
  /// Twelve parameters gain nothing from a level with more voxels than this.
  float most_linear_voxels = 25e6F;

  /// A frame of a series lies so near its reference that a shorter search for the pose, and these iterations, are
  /// enough.
  int frame_pose_radius = 3;
  int frame_coarse_iterations = 5;
  int frame_fine_iterations = 2;
  int frame_precise_iterations = 2;
  /// One that has moved further, as a share of the volume's diagonal, is registered like any pair.
  float most_frame_motion = 0.1F;

  // Rings

  /// They are fitted if the residual's gradients are this radial, from 0 by chance to 1. Rings give 0.08 under a shift
  /// of 0.3 voxel and 0.25 under one of a voxel; the outline of a cylinder or a head gives up to 0.068.
  float least_radial_share = 0.07F;
  /// They are taken out if the residuals fall by this, as the mean of (before² - after²) / (before² + after²). Fitting
  /// noise gives 0.01, and rings 0.04 and more.
  float least_ring_fall = 0.025F;
  /// Rings and motion are fitted in turn, at most so often, while the fall grows by this factor. Rings as strong as the
  /// texture take four turns.
  int ring_turns = 5;
  float ring_fall_growth = 1.1F;
  /// A ring that the motion changes by less than this share of twice its variance is lost in the noise, and stays.
  float ring_ridge = 0.01F;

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
  int precise_rounds = 4;
  /// From the third on, each keeps this share of the one before.
  float round_memory = 0.2F;
  /// The rounds stop once the mean fourth power of the moves is that of this many voxels.
  float converged_precision = 0.005F;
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

  // Uncertainty and resolution

  /// The error that a window brings, as a multiple of its variance. The two finest sizes also miss some detail, coarser
  /// ones are averaged with their neighbours, and the widest takes what bias the noise gives.
  float variance_share = 1.15F;
  float coarse_variance_share = 0.55F;
  float top_variance_share = 4.5F;
  /// The share of a second difference that the field misses.
  float bend_error = 0.15F;
  /// Without the precision step, the error in voxels at a similarity of a half, and the least similarity that counts.
  float error_at_half_similarity = 0.22F;
  float least_similarity = 0.04F;
  /// In voxels: the shortest wave that the finest windows keep, while their variance is below the second.
  float finest_wave = 16;
  float resolving_variance = 8e-5F;
  /// The shortest that refinement keeps at its full stiffness, between unlike contrasts.
  float refined_wave = 100;

  // Folds

  /// The least Jacobian determinant at a corner of a cell of nodes.
  float least_corner_determinant = 0.03F;

  // Verdict

  /// Texture is compared on the finest level with at most so many voxels, under the field as it is on the level that
  /// is so many above: a finer one fits even unrelated texture.
  float most_texture_voxels = 1.2e6F;
  int verdict_field_level = 4;
  /// Large unrelated pairs reach a correlation of 0.06, and an MR and a CT 0.085.
  float least_texture = 0.07F;
  float least_significance = 5;
  /// Beyond both of these, texture alone proves a match.
  float sure_texture = 0.4F;
  float sure_significance = 23;
  /// Otherwise the pose's score must be the first times any other's, and more by the second, and by the third times the
  /// other's square, if it is far from the start.
  float least_margin = 1.2F;
  float far_luck = 0.045F;
  float small_part_luck = 0.6F;
  /// The first alone is enough if this share of the blocks match alike in both directions. One outline around different
  /// contents reaches 0.6.
  float sure_two_way_agreement = 0.75F;
  /// A mirror image with the first score that is better by the second factor shows a mirrored volume.
  float least_mirror_score = 0.25F;
  float mirror_margin = 1.3F;
  /// Under a pose with less than the first score, the field stays only if, as it is so many levels up, it raises the
  /// texture's correlation by the third factor. PET on CT gives up to 1.06, MR on CT 1.3.
  float weak_pose = 0.18F;
  int proof_field_level = 3;
  float proven_gain = 1.15F;
  /// Below this confidence a place counts as unsupported.
  float unsupported_confidence = 0.05F;
};

}  // namespace volmatch
