// Every constant of the method. tests/sweep overrides them by name, and docs/method.md explains the terms.
#pragma once

#include "core/registration/tuning/pose_tuning.h"
#include "core/registration/tuning/precision_tuning.h"

namespace volmatch {

struct Tuning : PoseTuning, PrecisionTuning {
  // Working images

  /// Detail is as long as the lag at which the correlation of gradients falls to this.
  float detail_correlation = 0.5F;
  /// Detail that is this many voxels long is oversampled. Scans at their own resolution measure 0.5 to 1.4.
  float oversampled_detail = 1.6F;
  /// Fixed voxels that are this near to cubes stay as they are: resampling costs a hundredth of a voxel.
  float cube_tolerance = 0.03F;
  /// The moving image is interpolated at each warp anyway, so its voxels may differ more.
  float moving_tolerance = 0.2F;
  /// Cutting thick slices into cubes multiplies the voxels by at most this. Beyond it the cubes grow, which bounds time
  /// and memory.
  float most_upsampling = 8;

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
  /// A constant frame is padding if the image fills this share of the plane beside it. A head that only touches the
  /// plane fills up to 0.1.
  float least_cut_share = 0.2F;
  /// Backgrounds that cut the subject at the same voxel in this share of lines are the rim of a view.
  float shared_rim = 0.85F;
  /// A background on which this share of the other volume's tissue lies is the absence of data. Two people's brains
  /// reach 0.1, and a head on a stripped brain 0.5.
  float hidden_tissue = 0.2F;

  // Block matching

  /// The coarsest level has at most this many steps a side.
  int coarsest_steps = 40;
  /// Its search reaches a fifth of the extent, within these radii.
  int least_top_radius = 5;
  int most_top_radius = 7;
  /// Organs that slide are lost at the coarsest level, so the levels below it still search widely.
  int middle_radius = 4;
  /// The last level has only to come within the reach of refinement.
  int last_radius = 1;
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
  /// A pose with this score leaves no room for such a strain.
  float unstrained_pose = 0.5F;
  /// That is judged on a level with at most the first voxels, and the subjects' shapes on one with the second.
  float most_even_strain_voxels = 1.05e6F;
  float most_shape_voxels = 20'000;
  /// The template's side, in steps.
  int template_steps = 6;
  /// Descriptors are pooled over at most 2^this voxels. That keeps small structures that a shrunken image loses. But
  /// only the last level's search describes an image with more than so many voxels.
  int most_pooling = 2;
  float most_described_voxels = 2e6F;
  /// In like contrasts, the last level is left out if the field is no rougher than this before it. Samples in a scanner
  /// and hearts give up to 0.05, and organs that slide 0.12 and more.
  float settled_roughness = 0.08F;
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
  /// From this same_modality of the contrasts on, descriptors count only in the first so many iterations at full
  /// resolution. They cost half of the time there.
  float least_modality_for_lone_intensity = 0.5F;
  int described_iterations = 2;
  /// The intensity term then takes on their weight, which is higher the better a pair matches. So it grows by the first
  /// factor at no stiffness, and by the second at the full one.
  float supple_lone_intensity = 1.35F;
  float stiff_lone_intensity = 3;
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
  int coarse_iterations = 9;
  /// In nodes. The linearisation holds no further.
  float longest_update = 0.5F;
  /// Noise adds curvature that is not there, so updates fall short. Momentum makes up for it.
  float momentum = 0.52F;
  float damping = 0.005F;
  /// They stop once the mean fourth power of the moves is that of the first so many nodes, or of the second and hardly
  /// falls.
  float converged_move = 0.025F;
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
  /// Below this mean the step gains nothing, and is left out.
  float least_detail_weight = 0.3F;
  int detail_steps = 5;
  /// Each step goes this share of the way that its force asks, and at most so many voxels.
  float detail_rate = 1.8F;
  float longest_detail_step = 0.9F;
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
  /// The squared gradients of each image must fall by this too. A round sample in a static tube gives up to 0.008, and
  /// rings with 40% of the texture's contrast 0.06.
  float least_gradient_fall = 0.012F;
  /// Rings and motion are fitted in turn, at most so often, while the fall grows by this factor. Rings as strong as the
  /// texture take four turns.
  int ring_turns = 5;
  float ring_fall_growth = 1.1F;
  /// A ring that the motion changes by less than this share of twice its variance is lost in the noise, and stays.
  float ring_ridge = 0.01F;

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

  /// A field is put to the proof on the finest level with at most so many voxels, and the verdict on the next coarser.
  float most_texture_voxels = 1.2e6F;
  /// For the verdict, the field is smoothed to so many levels above the texture. A finer one fits unrelated texture
  /// too.
  int verdict_field_level = 4;
  /// The verdict ignores places where the features' wide average has this share of their length, as outlines.
  float outline_coherence = 0.4F;
  // scripts/calibrate_verdict.py fits the next five.
  /// The weight in the score of the logarithm of 1 + the texture's significance.
  float significance_weight = 6.2F;
  /// The weight of the texture's correlation, which speaks for small volumes.
  float correlation_weight = 1.3F;
  /// The weight of the logarithm of the pose's margin over other poses.
  float margin_weight = 6.8F;
  /// What a large turn from the start takes off the score.
  float turn_weight = 5.3F;
  /// The sum of those four terms at which the score is 0.
  float least_evidence = 10;
  /// A mirror image with the first score that is better by the second factor shows a mirrored volume.
  float least_mirror_score = 0.25F;
  float mirror_margin = 1.3F;
  /// Under a pose with a lower score, the field must prove itself, or only the pose is written.
  float weak_pose = 0.18F;
  /// For that proof, the field is smoothed to so many levels above the texture.
  int proof_field_level = 2;
  /// The field must raise the texture's correlation by the pose's margin to this power: the more a rigid pose stands
  /// out, the less likely it is that the shapes differ. PET on CT reaches 0.15, and two people's abdomens 0.26 or more.
  float proof_exponent = 0.2F;
  /// Under a better pose, the field must keep this share of the texture's correlation.
  float harmless_share = 0.9F;
  /// Below this confidence a place counts as unsupported.
  float unsupported_confidence = 0.05F;
};

}  // namespace volmatch
