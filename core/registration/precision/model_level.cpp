#include "core/registration/precision/model_level.h"

#include "core/compute/filters.h"
#include "core/registration/precision/gather_stages.h"
#include "core/registration/precision/inherit_stages.h"
#include "core/registration/precision/model_stages.h"

namespace volmatch {
namespace {

template <class Stage>
Floats gather(const Floats& children, Int3 windows) {
  Floats moments(children.executor(), windows, Moments::kChannels);
  children.executor().run(windows * Int3{1, 1, Quantity::kCount}, Stage{children, moments});
  return moments;
}

}  // namespace

Floats list_quantities(const Floats& equations, const Floats& field, const Box& box, Int3 padding) {
  return make_image<ListQuantities>(field.executor(), halved(box.size + padding) * 2 + 2, Quantity::kCount, equations,
                                    field, box.first, box.end() - 1, box.first - padding - 1);
}

Floats gather_quantities(const Floats& list) { return gather<GatherQuantities>(list, list.size() / 2 - 1); }

Floats gather_moments(const Floats& moments) { return gather<GatherMoments>(moments, halved(moments.size())); }

ModelLevel::Solution ModelLevel::solve(const Floats& inherited, float ridge, FloatsIn ridges) const {
  Solution own{Floats(executor_, moments_.size(), 2), {}};
  own.changes = make_image<SolveModels>(executor_, moments_.size(), LocalModel::kChannels, moments_, inherited, ridge,
                                        ridges, own.gains);
  return own;
}

Floats ModelLevel::inherit(const Floats& parents, FloatsIn purity, float noise) const {
  return make_image<InheritModels>(executor_, moments_.size(), LocalModel::kChannels,
                                   Parents{parents, purity, tuning_.least_trust, tuning_.faint_weight}, moments_,
                                   scales_.ridge, noise * tuning_.agreement_noise, tuning_.agreement_tolerance / 2);
}

Floats ModelLevel::rate_purity(const Floats& parents) const {
  return make_image<RatePurity>(executor_, parents.size(), 1, parents, moments_, scales_.ridge,
                                scales_.noise * tuning_.purity_noise, tuning_.purity_tolerance / 2);
}

Floats ModelLevel::gains_over(const ModelLevel& coarser) const {
  const Floats none = Floats::zeros(executor_, coarser.moments_.size(), LocalModel::kChannels);
  // With so little ridge that it holds nothing back, and so much noise that every parent counts.
  const Floats first = coarser.solve(none, scales_.ridge * 1e-3F).changes;
  const Floats parents = combine(first, 1, coarser.solve(first, scales_.ridge * 1e-3F).changes, 1);
  return solve(inherit(parents, {}, 1e20F), scales_.ridge).gains;
}

LevelFit ModelLevel::fit(const LevelFit& above, float chance, float variance_share) const {
  const Int3 size = moments_.size();
  const float noise = chance * scales_.noise;
  const Floats inherited = above.models ? inherit(above.models, rate_purity(above.models), scales_.noise)
                                        : Floats::zeros(executor_, size, LocalModel::kChannels);
  const Solution first = solve(inherited, scales_.ridge);
  const Floats near = smooth(make_image<GatherEvidence>(executor_, size, GatherEvidence::kChannels, first.gains,
                                                        first.changes, noise, tuning_.evidence_cap),
                             1);
  const Float3 limits = above.models
                            ? Float3{tuning_.own_significance, tuning_.near_significance, tuning_.wide_significance}
                            : Float3::all(1e-4F);
  LevelFit fit{{}, Floats(executor_, size)};
  const Floats weighed = make_image<WeighEvidence>(
      executor_, size, WeighEvidence::kChannels, first.gains, near, upsample(smooth(halve(near), 1), size),
      above.models ? upsample(above.strength, size) : Floats::zeros(executor_, size), limits, noise,
      tuning_.wiener_ridge, tuning_.wide_share, tuning_.parent_scale, tuning_.ridge_help, tuning_.spread_penalty,
      tuning_.isotropy, fit.strength);
  const Solution own = solve(inherited, scales_.ridge * tuning_.least_ridge, weighed);
  fit.models = make_image<AcceptChanges>(executor_, size, LocalModel::kChannels, inherited, own.changes, own.gains,
                                         first.changes, weighed, scales_.noise * variance_share,
                                         scales_.noise * tuning_.top_variance_share);
  return fit;
}

}  // namespace volmatch
