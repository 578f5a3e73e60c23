#include "core/registration/precision/ripples.h"

#include <span>

#include "core/compute/filters.h"
#include "core/registration/precision/lattice_sample.h"
#include "core/registration/precision/ripple_stages.h"

namespace volmatch {
namespace {

template <class Stage, class... Members>
Floats filter(const Floats& image, Int3 size, const Members&... members) {
  Floats out(image.executor(), size, image.channels());
  image.executor().run(out.all_slices(), Stage{image, members..., out});
  return out;
}

Floats average_cells(const Floats& nodes) {
  return filter<AverageCells>(nodes, greater(nodes.size() / 2, Int3::all(1)));
}

/// Those above about 12 nodes, on the cells.
Floats long_waves_of(const Floats& field) {
  const Floats cells = average_cells(field);
  const auto smoothed = [&](Floats image) {
    for (int pass = 0; pass < 3; ++pass) image = filter<SmoothCells>(image, cells.size(), 0.25F);
    return image;
  };
  Floats waves = smoothed(cells.shared());
  // What that leaves is smoothed and added twice more, for a sharp edge between the waves that stay and those that go.
  for (int round = 0; round < 2; ++round) {
    // As the way to the nodes and back would.
    const Floats seen = filter<SmoothCells>(waves, cells.size(), 0.125F);
    waves = combine(waves, 1, smoothed(combine(cells, 1, seen, -1)), 1);
  }
  return waves;
}

/// Each of `limits` is for waves twice as long as the one before.
void remove_octaves(const Floats& field, const Floats& variance, float most_variance, std::span<const float> limits) {
  Executor& executor = field.executor();
  const Floats waves = long_waves_of(field);
  const Floats squares =
      make_image<RateRipples>(executor, field.size(), 1, field, waves, variance, most_variance, 100 * limits[0]);
  if (limits.size() > 1) remove_octaves(waves, average_cells(variance), most_variance, limits.subspan(1));
  executor.run(field.size(), RemoveRipples{waves, upsample(smooth(halve(squares), 3), field.size()), limits[0], field});
}

}  // namespace

void remove_ripples(const FittedField& fitted, float smoothness, const Tuning& tuning) {
  std::vector<WeightedValue> variances;
  for (const float variance : sample_lattice(fitted.variance)) variances.push_back({variance});
  const float limits[] = {smoothness * tuning.highest_ripple, smoothness * tuning.highest_long_ripple};
  remove_octaves(fitted.nodes, fitted.variance, tuning.lone_variance * quantile(std::move(variances), 0.5), limits);
}

}  // namespace volmatch
