#include "core/registration/guides/guidance.h"

#include <algorithm>

namespace volmatch {

LabelPair::LabelPair(LabelMap fixed_map, LabelMap moving_map)
    : fixed(std::move(fixed_map)), moving(std::move(moving_map)) {
  const std::vector<Structure>& others = moving.structures();
  for (std::size_t index = 0; index < fixed.structures().size(); ++index) {
    const Label label = fixed.structures()[index].label;
    const auto found = std::ranges::lower_bound(others, label, {}, &Structure::label);
    if (found != others.end() && found->label == label) shared.push_back({index, std::size_t(found - others.begin())});
  }
}

}  // namespace volmatch
