#include "core/registration/refine/midway_images.h"

#include "core/compute/filters.h"

namespace volmatch {

Floats MidwayImages::linearise() {
  const Tuning& tuning = pair_.tuning;
  const int level = tile_.level();
  // The two halves add up to the nodes.
  followed_ = turn_ == 0 ? tile_.nodes.shared() : combine(tile_.nodes, 2, followed_, -1);
  if (!fixed_.values) fixed_.values = tile_.fixed_under(followed_);
  if (!moving_.values) moving_.values = tile_.moving_under(followed_);

  const bool is_always_described = level > 0 || stiffness_.likeness < tuning.intensity_likeness;
  const bool is_described = is_always_described || turn_ < tuning.described_iterations;
  // By then the gains change slowly.
  if (is_described || turn_ % 2 == 0) {
    gains_ = fit_gains(pair_, level, halve(cell_moments(fixed_.values, moving_.values)), tile_.nodes.size(),
                       {stiffness_.likeness, tuning.shading});
  }
  TermImage &moves_next = turn_ % 2 == 0 ? moving_ : fixed_, &stays = turn_ % 2 == 0 ? fixed_ : moving_;
  // To spare a single describing, they would take a quarter of all the memory.
  stays.keeps_descriptors = is_always_described;
  moves_next.keeps_descriptors = false;
  const float lone_factor = mix(tuning.supple_lone_intensity, tuning.stiff_lone_intensity, stiffness_.most);
  Floats equations = is_described
                         ? both_terms(pair_, level, fixed_, moving_, gains_)
                         : intensity_term(fixed_.values, moving_.values, gains_, tuning.intensity_weight * lone_factor);
  moves_next = {};
  ++turn_;
  return equations;
}

}  // namespace volmatch
