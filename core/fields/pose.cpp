#include "core/fields/pose.h"

#include <numbers>

namespace volmatch {

Pose pose_of(const Affine& map, Double3 centre) {
  // Newton's iteration for the polar decomposition, which at least halves the excess stretch each time.
  Mat3<double> turn = map.linear;
  for (int step = 0; step < 40; ++step) turn = (turn + turn.inverse().transposed()) * 0.5;
  const double level = std::hypot(turn.x.x, turn.x.y);
  Double3 angles{std::atan2(turn.y.z, turn.z.z), std::atan2(-turn.x.z, level), std::atan2(turn.x.y, turn.x.x)};
  // A quarter turn about y makes the other two axes one.
  if (level < 1e-8) angles = {std::atan2(-turn.z.y, turn.y.y), angles.y, 0};
  // Adding zero turns -0 into 0.
  return {angles * (180 / std::numbers::pi) + 0.0, map(centre) - centre + 0.0};
}

}  // namespace volmatch
