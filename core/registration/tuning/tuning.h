// Every constant of the method. tests/sweep overrides them by name, and docs/method.md explains the terms.
#pragma once

#include "core/registration/tuning/guide_tuning.h"
#include "core/registration/tuning/pose_tuning.h"
#include "core/registration/tuning/precision_tuning.h"

namespace volmatch {

struct Tuning : GuideTuning, PoseTuning, PrecisionTuning {
  // Working images

  /// Detail is as long as the lag at which the correlation of gradients falls to this.
  float detail_correlation = 0.5F;
  /// Detail that is this many voxels long is oversampled. Scans at their own resolution measure 0.5 to 1.4.
  float oversampled_detail = 1.6F;
  /// Fixed voxels that are this near to cubes stay as they are: resampling costs a hundredth of a voxel.
  float cube_tolerance = 0.03F;
  /// The moving image is interpolated at each warp anyway, so its voxels may differ more.
  float moving_tolerance = 0.2F;
  /// From 0 to 1: how far thick slices are smoothed as they are cut into cubes. Interpolating them exactly would show
  /// their aliasing as detail.
  float slice_softening = 0.75F;
  /// Cutting thick slices into cubes multiplies the voxels by at most this. Beyond it the cubes grow, which bounds time
  /// and memory.
  float most_upsampling = 4;
  /// Beyond this number of working voxels, less upsampling is allowed. A volume that large is finely sampled within its
  /// slices, and so stays as accurate.
  float cheap_working_voxels = 3e6F;
  /// This much upsampling is allowed at any size.
  float least_upsampling = 1.5F;

  // Descriptors

  /// Differences below this multiple of the median squared difference between neighbours count as no structure.
  float descriptor_noise_floor = 0.33F;

  // Shared content

  /// Values within this share of the usual range from its dark end are air.
  float air_level = 0.12F;
  /// Faint noise in the air lowers the contrast to no less than this share of the subject's.
  float least_contrast_share = 0.25F;
  /// An image whose neighbouring differences correlate less than this is mostly white noise.
  float noisy_correlation = -0.27F;
  /// A noisy image is smoothed once more for each step of this size below `noisy_correlation`.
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
  /// The coarsest search reaches a fifth of the extent, but at least this many steps.
  int least_top_radius = 5;
  /// The coarsest search reaches at most this many steps.
  int most_top_radius = 7;
  /// Organs that slide are lost at the coarsest level, so the levels below it still search widely.
  int middle_radius = 4;
  /// The last level has only to come within the reach of refinement.
  int last_radius = 1;
  /// Coarse levels carry one organ's motion across a boundary, so the middle levels also search from a linear map. The
  /// two results' local similarities are smoothed this many times before they are compared.
  int fusion_smoothing = 2;
  /// The result of that second search is taken unless its local similarity is lower by this much.
  float fusion_margin = 0.07F;
  /// Block matching restarts from the initial transform if that scores at least this fraction of the best pose.
  float plausible_start = 0.25F;
  /// Above this score of the pose, the last level searches from it too.
  float nearly_rigid = 0.4F;
  /// Blocks are matched again from the field's affine part if that has at least this strain.
  float large_strain = 0.12F;
  /// The affine part must also give this share of the field's gain in similarity.
  float even_strain_gain = 0.7F;
  /// A pose with this score leaves no room for a large strain.
  float unstrained_pose = 0.5F;
  /// The affine part's gain is measured on a level with at most this many voxels.
  float most_even_strain_voxels = 1.05e6F;
  /// The two subjects' overall shapes are compared on a level with at most this many voxels.
  float most_shape_voxels = 20'000;
  /// The template's side, in steps.
  int template_steps = 6;
  /// Descriptors are pooled over at most 2^this voxels. That keeps small structures that a shrunken image loses.
  int most_pooling = 2;
  /// Only the last level's search describes an image with more than this many voxels.
  float most_described_voxels = 2e6F;
  /// In like contrasts, the last level is left out if the field is no rougher than this before it. Samples in a scanner
  /// and hearts give up to 0.05, and organs that slide 0.12 and more.
  float settled_roughness = 0.08F;
  /// A candidate outside the moving volume costs this share of the way from the node's least cost to its mean, so
  /// that the field neither flees the overlap nor is drawn into it.
  float unknown_cost = 0.7F;
  /// The weight of a node in a flat place, as a share of the usual distinctness.
  float least_block_weight = 0.02F;
  /// The pull of a node toward its neighbours starts at this share of the usual distinctness.
  float first_coupling = 0.007F;
  /// The pull grows by this factor in each round.
  float coupling_growth = 2.5F;
  /// The rounds of choosing the best candidates and smoothing them.
  int coupling_rounds = 6;

  // Refinement: the data terms

  /// The weight of the descriptors' term.
  float descriptor_weight = 5.05F;
  /// Above this residual, in descriptor levels, the cost grows like the residual and not like its square.
  float small_residual = 12.7F;
  /// The weight of the local correlation's term.
  float intensity_weight = 4.43F;
  /// From this `same_modality` on, the local correlation soon takes over from the descriptors at full resolution, where
  /// they cost half of the time.
  float least_modality_for_lone_intensity = 0.5F;
  /// The iterations at full resolution before the local correlation takes over from the descriptors.
  int described_iterations = 2;
  /// The factor on `intensity_weight` once the descriptors are dropped, in a pair with no stiffness.
  float supple_lone_intensity = 0.95F;
  /// The factor on `intensity_weight` likewise, at full stiffness. Descriptors weigh more the better a pair matches.
  float stiff_lone_intensity = 3;
  /// Local variances below this share of the contrast are no structure.
  float intensity_noise_floor = 0.201F;
  /// Caps the intensity term's weight where the local correlation is near 1.
  float least_mismatch = 0.833F;
  /// In like contrasts, a small window's means may differ from a wide one's fit by this share of the usual range before
  /// that takes over. Less harms a lung, whose density changes.
  float shading = 0.08F;

  // Refinement: the regulariser

  /// The weight of the squared gradient.
  float diffusion_weight = 0.7F;
  /// The weight of the gradient's size, which lets organs slide.
  float total_variation_weight = 1.87F;
  /// The weight of the squared change of volume between two subjects, whose fields would otherwise crush some places
  /// and blow up others. It falls to 0 at the full stiffness, since one subject's heart really changes its volume.
  float dilation_weight = 0.355F;
  /// `dilation_weight` at half resolution.
  float coarse_dilation_weight = 0.83F;
  /// The restoring force of `dilation_weight` is multiplied by 1 + this times the squared divergence, up to 1 + this.
  /// Tissue then gives way evenly, and no small place is crushed or blown up to match what has no partner.
  float dilation_growth = 1.26F;
  /// Below this strain the total variation is quadratic too.
  float small_strain = 0.08F;
  /// This share of the field's wide average is not regularised, so that an even strain costs little.
  float free_low_frequencies = 0.87F;
  /// At half resolution, `diffusion_weight` and `total_variation_weight` are this share as high.
  float coarse_stiffness = 0.28F;
  /// Where the Jacobian determinant toward either image is below this, the stiffness rises. That keeps folds away.
  float crushed_determinant = 0.38F;
  /// How steeply the stiffness rises below `crushed_determinant`.
  float hardening = 15;
  /// Block matches between scans of one subject are about this rough, and get the full stiffness.
  float smooth_roughness = 0.216F;
  /// Block matches between two subjects are about this rough, and get `least_stiffness`.
  float rough_roughness = 0.567F;
  /// Shapes that really differ need only this share of the regulariser.
  float least_stiffness = 0.122F;
  /// A pair that is held at least this stiffly may share ring artefacts.
  float one_subject_stiffness = 0.3F;

  /// Where the roughness around a node passes this strain, its stiffness falls.
  float yield_strain = 0.166F;
  /// Past `yield_strain`, the stiffness falls to no less than this share.
  float least_yielding_stiffness = 0.065F;
  /// `same_modality` is 0 if the signs of the local correlations agree this little. Unlike contrasts reach 0.73.
  float other_contrast = 0.85F;
  /// `same_modality` is 1 if they agree this well. Like contrasts reach 0.97 or more.
  float same_contrast = 0.96F;
  /// Squared local correlations up to this are chance, and say nothing about the contrasts.
  float chance_correlation = 0.15F;

  // Refinement: the solver

  /// The most Gauss-Newton iterations at full resolution.
  int iterations = 8;
  /// The most Gauss-Newton iterations at half resolution.
  int coarse_iterations = 9;
  /// An update moves a node by at most this many nodes, since the linearisation holds no further.
  float longest_update = 0.5F;
  /// The share of the last move that is repeated. Noise adds curvature that is not there, so updates fall short.
  float momentum = 0.52F;
  /// The iterations stop once the moves are this small: in nodes, as the fourth root of their mean fourth power.
  float converged_move = 0.025F;
  /// They also stop at moves of this size, if those hardly shrink any more.
  float stalled_move = 0.06F;
  /// The share that a node's equations take from its neighbours.
  float equation_smoothing = 0.6F;
  /// The share that a node's update takes from its neighbours.
  float update_smoothing = 0.25F;
  /// The Jacobi sweeps of one solve.
  int sweeps = 4;
  /// Chebyshev's acceleration aims at errors that a sweep shrinks by this factor. Coarser levels take the slower ones.
  float slowest_decay = 0.98F;
  /// How far a tile of the refinement reaches past its core, in voxels.
  int tile_margin = 16;

  // Detail

  /// The roughness of the refined field around a place, plus its mean, lets detail in by half where it is this. One
  /// patient's lung stays well below that, and two people's brains above.
  float detail_roughness = 0.73F;
  /// Below this mean weight of the detail the step gains nothing, and is left out.
  float least_detail_weight = 0.4F;
  /// Detail is let in by half where the images' squared local correlation is this. Below it, a step would only bend one
  /// image's texture toward unrelated texture in the other.
  float detail_evidence = 0.45F;
  /// The steps of gradient descent.
  int detail_steps = 5;
  /// Each step goes this share of the way that its force asks.
  float detail_rate = 3.9F;
  /// A step moves by at most this many voxels.
  float longest_detail_step = 0.9F;
  /// Steps are short where the curvature is below this.
  float detail_damping = 0.21F;
  /// Steps are also short where the curvature is below this multiple of the squared residual.
  float detail_residual_damping = 2.5F;
  /// With each step, the detail goes this share of the way to its neighbours' mean.
  float detail_diffusion = 0.12F;
  /// With each step, this share of the whole field's change of volume is evened out between neighbours.
  float detail_pressure = 0.57F;
  /// The composed field goes this share of the way to its smoothed self. Kinks between voxels match little, and no
  /// field on the other volume's grid could undo them.
  float kink_smoothing = 0.41F;
  /// A larger working image keeps its detail at every second voxel, which bounds the memory.
  float most_detail_voxels = 33e6F;

  // Rigid and affine models

  /// The most iterations on each coarse level.
  int coarse_linear_iterations = 12;
  /// The most iterations at full resolution.
  int fine_linear_iterations = 8;
  /// The iterations of the precision step.
  int precise_linear_iterations = 4;
  /// Coarse and fine iterations stop once no voxel moves by this many voxels.
  float converged_linear_move = 0.01F;
  /// The weight of a place in air, beside one in the subject.
  float linear_thin_weight = 0.003F;
  /// Twelve parameters gain nothing from a level with more voxels than this.
  float most_linear_voxels = 25e6F;

  /// A frame of a series lies so near its reference that the search for its pose reaches only this many steps.
  int frame_pose_radius = 3;
  /// A frame's `coarse_linear_iterations`.
  int frame_coarse_iterations = 5;
  /// A frame's `fine_linear_iterations`.
  int frame_fine_iterations = 2;
  /// A frame's `precise_linear_iterations`.
  int frame_precise_iterations = 2;
  /// A frame that has moved by more than this share of the volume's diagonal is registered like any pair.
  float most_frame_motion = 0.1F;

  // Rings

  /// Rings are fitted if the residual's gradients are this radial, from 0 by chance to 1. Rings give 0.08 under a shift
  /// of 0.3 voxel and 0.25 under one of a voxel; the outline of a cylinder or a head gives up to 0.068.
  float least_radial_share = 0.07F;
  /// Rings are taken out if the residuals fall by this, as the mean of (before² - after²) / (before² + after²). Fitting
  /// noise gives 0.01, and rings 0.04 and more.
  float least_ring_fall = 0.025F;
  /// The squared gradients of each image must fall by this too. A round sample in a static tube gives up to 0.018, and
  /// rings with 40% of the texture's contrast 0.06.
  float least_gradient_fall = 0.02F;
  /// Rings and motion are fitted in turn at most this many times. Rings as strong as the texture take four turns.
  int ring_turns = 5;
  /// The turns go on while the fall of the residuals grows by this factor.
  float ring_fall_growth = 1.1F;
  /// A ring that the motion changes by less than this share of twice its variance is lost in the noise, and stays.
  float ring_ridge = 0.01F;

  // Uncertainty and resolution

  /// A factor on the noise that the residuals of a precise fit show, for the part of it that the fit has taken up.
  float precise_noise_factor = 2;
  /// Motion that the images do not show is taken to be this share as rough as the regulariser allows.
  float unseen_motion_share = 0.12F;
  /// Each volume's thick slices leave this share of the gap between them undetermined.
  float slice_error = 0.02F;
  /// In voxels: the shortest wave that refinement keeps at its full stiffness, between unlike contrasts.
  float refined_wave = 100;

  // Folds

  /// The least Jacobian determinant at a corner of a cell of nodes.
  float least_corner_determinant = 0.03F;

  // Verdict

  /// A field is put to the proof on the finest level with at most this many voxels, and the verdict on the next
  /// coarser.
  float most_texture_voxels = 1.2e6F;
  /// For the verdict, the field is smoothed to this many levels above the texture. A finer one fits unrelated texture
  /// too.
  int verdict_field_level = 4;
  /// The verdict ignores places where the features' wide average has this share of their length, as outlines.
  float outline_coherence = 0.4F;
  // scripts/calibrate_verdict.py fits the next six.
  /// The weight in the score of the logarithm of 1 + the texture's significance.
  float significance_weight = 4.7F;
  /// The weight of the texture's correlation, which speaks for small volumes.
  float correlation_weight = 4.1F;
  /// The weight of the logarithm of the pose's margin over other poses.
  float margin_weight = 7.9F;
  /// The weight, against a match, of the logarithm of 1 + the significance with outlines included. Unrelated textures
  /// in one container agree at its wall, and some of that agreement leaks into the texture's significance.
  float outline_weight = 0.8F;
  /// What a large turn from the start takes off the score.
  float turn_weight = 4.8F;
  /// The sum of the five weighted signs at which the score is 0.
  float least_evidence = 7.45F;
  /// A volume is called mirrored only if its mirror image has at least this score.
  float least_mirror_score = 0.25F;
  /// The mirror image must also score better than the best pose by this factor.
  float mirror_margin = 1.3F;
  /// Under a pose with a lower score, the field must prove itself, or only the pose is written.
  float weak_pose = 0.18F;
  /// To be compared with the pose, the field is smoothed to this many levels above the texture.
  int proof_field_level = 2;
  /// The field must raise the texture's correlation by the pose's margin to this power: the more a rigid pose stands
  /// out, the less likely it is that the shapes differ. PET on CT reaches 0.15, and two people's abdomens 0.26 or more.
  float proof_exponent = 0.2F;
  /// Under a better pose, the field must keep this share of the texture's correlation.
  float harmless_share = 0.7F;
  /// Below this confidence a place counts as unsupported.
  float unsupported_confidence = 0.05F;
};

}  // namespace volmatch
