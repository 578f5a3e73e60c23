#include "core/registration/precision/model_fit.h"

#include <algorithm>
#include <utility>

#include "core/compute/filters.h"
#include "core/registration/precision/gather_stages.h"
#include "core/registration/precision/inherit_stages.h"
#include "core/registration/precision/lattice_sample.h"
#include "core/registration/precision/model_level.h"

namespace volmatch {
namespace {

/// Levels 1 and 2 are fitted in tiles, and the rest whole. Only the gates' wide windows reach past this halo.
constexpr int kHalo = 12, kBytesPerNode = 240, kCoarseBytesPerNode = 16;
/// Each round's windows lie elsewhere, so that the mean of the rounds shows no trace of their lattice.
constexpr int kPaddings[] = {0, 1, 6, 3};

TileShape tile_shape() {
  return {kHalo, 4, [](Int3 box) { return kBytesPerNode * count(box); }};
}

/// The lower quartile is that of chance even where much of the volume has detail to find.
float usual_gain(const Floats& gains, const Tuning& tuning) {
  const std::vector<float> sample = sample_lattice(gains);
  const std::size_t points = sample.size() / 2;
  std::vector<WeightedValue> ratios;
  for (std::size_t point = 0; point < points; ++point) {
    if (const float freedom = sample[points + point]; freedom > 3) ratios.push_back({sample[point] / freedom});
  }
  if (ratios.empty()) return tuning.most_noise;
  return clamped(quantile(std::move(ratios), 0.25) * tuning.noise_over_quartile, 1e-3F, tuning.most_noise);
}

class ModelFit {
 public:
  ModelFit(const Tiler& tiler, const Floats& equations, const Floats& field, int round, const Tuning& tuning)
      : tiler_(tiler),
        equations_(equations),
        field_(field),
        tuning_(tuning),
        round_(round),
        padding_(Int3::all(kPaddings[round % std::size(kPaddings)])) {
    const std::vector<double> sums = sum_channels(equations);
    scales_.ridge = tuning.model_ridge * float(8 * (sums[0] + sums[1] + sums[2]) / double(count(field.size()))) + 1e-6F;
  }

  FittedField run(float smoothness) {
    const Int3 size = field_.size() + padding_;
    const std::vector<Tile> tiles = tiler_.tiles(size, tile_shape());
    Floats coarse, gains;
    Windows kept;
    for (const Tile& tile : tiles) {
      Windows fine = load(tile.box);
      const Floats coarser = gather_moments(fine.moments);
      even_out(fine.moments);
      tiler_.keep_core(coarse, halved(halved(size)), coarser, tile.coarser(2));
      tiler_.keep_core(gains, halved(size), level(fine.moments).gains_over(level(coarser)), tile.coarser(1));
      if (tiles.size() == 1) kept = std::move(fine);
    }
    scales_.noise = usual_gain(gains, tuning_);
    const LevelFit above = fit_down_to(Tiler::move_to(tiler_.place_for(kCoarseBytesPerNode * count(size)), coarse),
                                       smoothness * tuning_.coarse_noise, tuning_.variance_share);

    FittedField whole;
    for (const Tile& tile : tiles) {
      const Windows fine = tiles.size() == 1 ? std::exchange(kept, {}) : load(tile.box);
      if (tiles.size() > 1) even_out(fine.moments);
      const Box parents = tile.box.coarser(2);
      const Floats models = level(fine.moments)
                                .fit({tiler_.fetch(above.models, parents), tiler_.fetch(above.strength, parents)},
                                     smoothness, tuning_.variance_share)
                                .models;
      Executor& executor = tiler_.device();
      const Floats purity =
          make_image<RateFinePurity>(executor, models.size(), 1, models, fine.list, scales_.ridge / 8,
                                     scales_.noise * tuning_.fine_purity_noise, tuning_.fine_purity_tolerance / 2);
      const Tile own{unpadded(tile.core), unpadded(tile.box)};
      if (count(own.core.size) == 0) continue;
      const float trust = round_ > 0 ? tuning_.least_fine_trust : tuning_.first_fine_trust;
      const Floats variance(executor, own.box.size);
      const Floats nodes = make_image<InheritField>(
          executor, own.box.size, 3, Parents{models, purity, trust, tuning_.faint_weight},
          tiler_.borrow(field_, own.box), tiler_.place_of(own.box).first, tile.box.size - own.box.size,
          2 / tuning_.side_tolerance, round_ > 1 ? tuning_.round_memory : 0, variance);
      tiler_.keep_core(whole.nodes, field_.size(), nodes, own);
      tiler_.keep_core(whole.variance, field_.size(), variance, own);
    }
    // A wave must stand far out of the noise to be taken whole.
    const double variance = 4 * scales_.noise * tuning_.model_ridge / scales_.ridge;
    whole.resolution =
        tuning_.finest_wave * greater(1.0, std::sqrt(smoothness * variance / tuning_.resolving_variance));
    return whole;
  }

 private:
  /// On levels 1 and 2.
  struct Windows {
    Floats list, moments;
  };

  ModelLevel level(const Floats& moments) const { return {moments, scales_, tuning_}; }

  Box unpadded(const Box& box) const {
    const Int3 first = greater(box.first - padding_, Int3{});
    return {first, greater(box.end() - padding_, first) - first};
  }

  void even_out(const Floats& moments) const {
    // The curvature of the refined field is mostly noise.
    if (round_ > 0) moments.executor().run(moments.size(), EvenOut{tuning_.most_evening / 2, moments});
  }

  Windows load(const Box& box) const {
    const Box own = unpadded(box);
    const Floats list = list_quantities(tiler_.borrow(equations_, own), tiler_.borrow(field_, own),
                                        tiler_.place_of(own), box.size - own.size);
    return {list.shared(), gather_quantities(list)};
  }

  LevelFit fit_down_to(const Floats& moments, float chance, float variance_share) const {
    const LevelFit above = count(moments.size()) > 1
                               ? fit_down_to(gather_moments(moments), chance, tuning_.coarse_variance_share)
                               : LevelFit{};
    even_out(moments);
    return level(moments).fit(above, chance, above.models ? variance_share : tuning_.top_variance_share);
  }

  const Tiler& tiler_;
  const Floats &equations_, &field_;
  const Tuning& tuning_;
  int round_;
  Int3 padding_;
  FitScales scales_{};
};

}  // namespace

void check_room_for_models(const Tiler& tiler, Int3 nodes) {
  tiler.tiles(nodes + std::ranges::max(kPaddings), tile_shape());
}

FittedField fit_models(const Tiler& tiler, const Floats& equations, const Floats& field, int round, float smoothness,
                       const Tuning& tuning) {
  return ModelFit(tiler, equations, field, round, tuning).run(smoothness);
}

}  // namespace volmatch
