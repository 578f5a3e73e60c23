#include "core/registration/refine/midway_images.h"

#include "core/compute/filters.h"
#include "core/registration/refine/data_terms.h"

namespace volmatch {

Floats MidwayImages::linearise() {
  const Tuning& tuning = pair_.tuning;
  const int level = tile_.level();
  // The two halves add up to the nodes.
  followed_ = turn_ == 0 ? tile_.nodes.shared() : combine(tile_.nodes, 2, followed_, -1);
  if (!fixed_.values) fixed_.values = tile_.fixed_under(followed_);
  if (!moving_.values) moving_.values = tile_.moving_under(followed_);

  const bool is_described =
      level > 0 || stiffness_.likeness < tuning.intensity_likeness || turn_ < tuning.described_iterations;
  const auto describe = [&](const Pyramid& pyramid, Side& side) {
    if (!is_described) side.descriptors = {};
    if (is_described && !side.descriptors) side.descriptors = pyramid.describe(side.values, level, 0);
  };
  describe(pair_.fixed, fixed_), describe(pair_.moving, moving_);
  // By then the gains change slowly.
  if (is_described || turn_ % 2 == 0) {
    gains_ = fit_gains(pair_, level, halve(cell_moments(fixed_.values, moving_.values)), tile_.nodes.size(),
                       {stiffness_.likeness, tuning.shading});
  }
  const float lone_factor = mix(tuning.supple_lone_intensity, tuning.stiff_lone_intensity, stiffness_.most);
  Floats equations =
      intensity_term(fixed_.values, moving_.values, gains_, tuning.intensity_weight * (is_described ? 1 : lone_factor));
  if (is_described) equations = add_descriptor_term(equations, fixed_.descriptors, moving_.descriptors, tuning);
  (turn_++ % 2 == 0 ? moving_ : fixed_) = {};
  return equations;
}

}  // namespace volmatch
