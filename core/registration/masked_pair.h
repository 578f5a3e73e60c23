// A pair whose masks may be too fine for the searches.
#pragma once

#include "core/registration/prepare/prepared_image.h"
#include "core/registration/results.h"

namespace volmatch {

using RegisterPair = std::function<Report(PreparedImage& fixed, PreparedImage& moving, const RegistrationSettings&,
                                          const Outputs&, const Progress&)>;

/// Under a fine mask, the pair is first registered with the mask's gaps closed. The usable voxels alone then refine
/// that result. Few usable voxels may lie far enough from a gap, so the fit with the lower uncertainty is written.
/// Any other pair is passed on to `register_once`.
Report register_under_masks(const RegisterPair& register_once, PreparedImage& fixed, PreparedImage& moving,
                            const RegistrationSettings& settings, const Outputs& outputs, const Progress& progress);

}  // namespace volmatch
