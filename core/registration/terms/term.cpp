#include "core/registration/terms/term.h"

#include "core/compute/filters.h"

namespace volmatch {

void add_equations(Floats& equations, Floats own) {
  equations = equations ? combine(equations, 1, own, 1) : std::move(own);
}

TileEnergy::TileEnergy(TermSpan terms, PairTile& tile, const Stiffness& stiffness) {
  for (const std::shared_ptr<const Term>& term : terms) parts_.push_back(term->on(tile, stiffness));
}

Floats TileEnergy::linearise(Floats equations) const {
  for (const Term::AddTo& add_to : parts_) add_to(equations);
  return equations;
}

}  // namespace volmatch
