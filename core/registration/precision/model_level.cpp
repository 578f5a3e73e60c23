#include "core/registration/precision/model_level.h"

#include "core/compute/filters.h"
#include "core/registration/precision/model_stages.h"

namespace volmatch {
namespace {

template <class Stage>
Floats gather(const Floats& children) {
  Floats moments(children.executor(), halved(children.size()), ListQuantities::kChannels * Moments::kChannels);
  children.executor().run(moments.size() * Int3{1, 1, ListQuantities::kChannels}, Stage{children, moments});
  return moments;
}

}  // namespace

Floats gather_quantities(const Floats& quantities) { return gather<GatherEquations>(quantities); }

Floats gather_moments(const Floats& moments) { return gather<GatherMoments>(moments); }

ModelLevel::Solution ModelLevel::solve(const Floats& inherited, float ridge, FloatsIn ridges) const {
  Solution own{Floats(executor_, moments_.size(), 2), {}};
  own.changes = make_image<SolveModels>(executor_, moments_.size(), LocalModel::kChannels, moments_, inherited, ridge,
                                        ridges, own.gains);
  return own;
}

Floats ModelLevel::inherit(const Floats& parents, float noise) const {
  const Floats purity = make_image<RatePurity>(executor_, parents.size(), 1, parents, moments_, scales_.ridge,
                                               noise * tuning_.purity_noise, tuning_.purity_tolerance / 2);
  return make_image<InheritModels>(executor_, moments_.size(), LocalModel::kChannels, parents, purity, moments_,
                                   tuning_.faint_weight, scales_.ridge, noise * tuning_.agreement_noise,
                                   tuning_.agreement_tolerance / 2);
}

Floats ModelLevel::gains_over(const ModelLevel& coarser) const {
  const Floats none = Floats::zeros(executor_, coarser.moments_.size(), LocalModel::kChannels);
  // With so little ridge that it holds nothing back, and so much noise that every parent counts.
  const Floats first = coarser.solve(none, scales_.ridge * 1e-3F).changes;
  const Floats parents = combine(first, 1, coarser.solve(first, scales_.ridge * 1e-3F).changes, 1);
  return solve(inherit(parents, 1e20F), scales_.ridge).gains;
}

LevelFit ModelLevel::fit(const LevelFit& above, float chance, float variance_share) const {
  const Int3 size = moments_.size();
  const float noise = chance * scales_.noise;
  const Floats inherited =
      above.models ? inherit(above.models, scales_.noise) : Floats::zeros(executor_, size, LocalModel::kChannels);
  const Solution first = solve(inherited, scales_.ridge);
  const Floats near = smooth(make_image<GatherEvidence>(executor_, size, GatherEvidence::kChannels, first.gains,
                                                        first.changes, noise, tuning_.evidence_cap),
                             1);
  const Float3 limits = above.models
                            ? Float3{tuning_.own_significance, tuning_.near_significance, tuning_.wide_significance}
                            : Float3::all(1e-4F);
  LevelFit fit{{}, Floats(executor_, size)};
  const Floats weighed = make_image<WeighEvidence>(
      executor_, size, WeighEvidence::kChannels, first.gains, near, redouble(smooth(halve(near), 1), size),
      above.models ? redouble(above.strength, size) : Floats::zeros(executor_, size), limits, noise,
      tuning_.wiener_ridge, tuning_.wide_share, tuning_.parent_scale, tuning_.ridge_help, tuning_.spread_penalty,
      tuning_.isotropy, fit.strength);
  const Solution own = solve(inherited, scales_.ridge * tuning_.least_ridge, weighed);
  fit.models = make_image<AcceptChanges>(executor_, size, LocalModel::kChannels, inherited, own.changes, own.gains,
                                         first.changes, weighed, scales_.noise * variance_share,
                                         scales_.noise * tuning_.top_variance_share);
  return fit;
}

}  // namespace volmatch
