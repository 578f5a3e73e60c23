// The error that a fit's own equations and residuals predict.
#pragma once

#include "core/registration/terms/evidence.h"
#include "core/registration/terms/normal_equations.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// For a fit without the precision step: the equations of both data terms at half resolution, under `deformation`.
/// `stiffness` is the share of the regulariser that held its field.
Evidence gather_evidence(const ImagePair& pair, const Deformation& deformation, float stiffness);

/// Root-mean-square errors in the fixed volume's unit, on level 3 and in the store.
struct PredictedErrors {
  Floats length{};
  Floats axes{};        ///< Along x, y and z.
  Floats covariance{};  ///< Six channels, as a Symmetric.
};

/// Treats the fit as a linear filter of the forces. For each band of wavelengths, the curvature around a place says
/// how much noise gets through, and how much motion is missed.
PredictedErrors predict_errors(const ImagePair& pair, const Evidence& evidence, const Deformation& deformation);

/// From the mean covariance, in squared working voxels: the direction in which the error is far larger than across it,
/// and too large for a measurement. Its largest component is positive.
std::optional<Double3> unmeasured_direction(const Symmetric<double>& covariance);

}  // namespace volmatch
