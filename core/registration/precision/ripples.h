// A window that follows a bend lets in all the noise of its size, also that of waves far shorter than the bend.
#pragma once

#include "core/registration/precision/model_fit.h"

namespace volmatch {

/// Takes out, in place, the waves below about 50 voxels wherever the variance explains them.
void remove_ripples(const FittedField& fitted, float smoothness, const Tuning& tuning);

}  // namespace volmatch
