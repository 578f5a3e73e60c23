#include "core/registration/output/unfold.h"

#include "core/compute/filters.h"
#include "core/registration/output/fold_stages.h"

namespace volmatch {
namespace {

void clear_first_layers(const Floats& marks, Int3 layers) {
  for (int axis = 0; axis < 3; ++axis) {
    Int3 size = marks.size();
    size[axis] = lesser(size[axis], layers[axis]);
    if (size[axis] > 0) paste(Floats::zeros(marks.executor(), size), marks, {});
  }
}

/// Folds are few, so these sweeps visit only the nodes around them.
void open_marked(const Floats& field, const Floats& marks, std::int64_t marked, int sweeps, float least_allowed,
                 std::optional<int> along) {
  const Float3 freedom = along ? Float3::unit(*along) : Float3::all(1);
  Executor& executor = field.executor();
  const auto length = Image<int>::zeros(executor, Int3::all(1));
  const Image<Int3> list(executor, {int(lesser(27 * marked, count(marks.size()))), 1, 1});
  const auto places =
      make_image<ListMarked, int>(executor, marks.size(), 1, smooth(marks, 1), length.data(), list.data());
  const auto pushes = Image<Push>::zeros(executor, {length.download()[0], 1, 1});
  const auto rests = Image<int>::zeros(executor, pushes.size());
  const ListedNodes listed{list.data(), pushes.data(), rests.data(), places, pushes.size().x};
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    executor.run(listed.extent(), OpenFolds{listed, field, least_allowed, least_allowed + 0.05F});
    executor.run(listed.extent(), MoveListed{listed, freedom, field});
  }
}

/// One multigrid cycle: the marked nodes are smoothed on `depth` coarser grids first, where a sweep reaches further.
/// Returns the marks as far as they came to reach.
Floats smooth_marked(Floats& field, Floats marks, int depth, int sweeps, Int3 held) {
  if (depth > 0 && greatest(field.size()) > 2) {
    const Floats coarse = halve(field);
    Floats smoothed = coarse.shared();
    const Int3 coarse_held = halved(held) + lesser(held, Int3::all(1));
    marks = upsample(smooth_marked(smoothed, widen(halve(marks, 8)), depth - 1, sweeps, coarse_held), field.size());
    field = add_coarse(field, combine(smoothed, 1, coarse, -1), 1);
  }
  clear_first_layers(marks, held);
  for (int sweep = 0; sweep < sweeps; ++sweep)
    field = make_image<EaseFolds>(field.executor(), field.size(), 3, field, marks);
  return marks;
}

}  // namespace

void ease(Floats& field, Floats marks, int round, Int3 held) {
  const int narrow = lesser(round, kNarrowEasings);
  for (int pass = 0; pass < narrow / 2; ++pass) marks = widen(marks);
  smooth_marked(field, std::move(marks), (round - narrow + 1) / 2, 1 + squared(narrow), held);
}

void unfold_around(const Tiler& tiler, Floats& field, const Floats& marks, float least_allowed,
                   std::optional<int> along) {
  constexpr int kSweeps = 32;
  Executor &store = field.executor(), &executor = tiler.place_for(36 * count(field.size()));
  field = Tiler::move_to(executor, field);
  // With the one pass that listing adds, the nodes up to three away take part.
  open_marked(field, smooth(Tiler::move_to(executor, marks), 2), count(field.size()), kSweeps, least_allowed, along);
  field = Tiler::move_to(store, field);
}

void unfold(const Tiler& tiler, Floats& field, float least_allowed, Persistence persistence, Int3 held,
            std::optional<int> along) {
  constexpr int kGentleRounds = 4;
  const int rounds = persistence == Persistence::kGentle ? kGentleRounds : 60;
  const Int3 size = field.size();
  Executor& store = field.executor();
  Floats marks;
  const auto mark_folds = [&] {
    marks = make_image<MarkFolds>(field.executor(), size, 1, field, least_allowed);
    // Opening a fold moves nodes up to two away.
    clear_first_layers(marks, held + lesser(held, Int3::all(1)) * 2);
    return sum_channels(marks)[0];
  };
  double folds = mark_folds();
  if (folds == 0) return;
  Executor& executor = tiler.place_for(36 * count(size));
  field = Tiler::move_to(executor, field);
  marks = Tiler::move_to(executor, marks);
  for (int round = 0; round < rounds && folds > 0; ++round) {
    // A knot that holds out is smoothed, ever more widely.
    if (round >= kGentleRounds) ease(field, marks.shared(), (round - kGentleRounds + 3) / 3, held);
    // Most folds open at once, and the list is then far shorter.
    open_marked(field, marks, std::int64_t(folds), round == 0 ? 6 : 18, least_allowed, along);
    folds = mark_folds();
  }
  field = Tiler::move_to(store, field);
}

}  // namespace volmatch
