#include "core/registration/warp/deformation.h"

#include "core/compute/filters.h"

namespace volmatch {

Field Field::on_level(int target, const Pyramid& fixed) const {
  if (!nodes) return {Floats::zeros(fixed.tiler().store(), fixed.size(target), 3), target};
  Field moved{nodes.shared(), level};
  for (; moved.level < target; ++moved.level) moved.nodes = halve(moved.nodes, 0.5F);
  for (; moved.level > target; --moved.level) moved.nodes = redouble(moved.nodes, fixed.size(moved.level - 1), 2);
  return moved;
}

Floats Field::fetch(int target, const Box& box, const Pyramid& fixed) const {
  if (!nodes) return {};
  if (target == level) return fixed.tiler().fetch(nodes, box);
  return upsample_box(
      box, fixed.size(target), [&](const Box& coarse) { return fetch(target + 1, coarse, fixed); },
      [](const Floats& coarse, Int3 size) { return redouble(coarse, size, 2); });
}

Floats upsample_box(const Box& box, Int3 size, const std::function<Floats(const Box&)>& fetch,
                    const std::function<Floats(const Floats&, Int3)>& upsample) {
  const Box coarse = box.coarser(1).grown(Int3::all(1), halved(size));
  const Int3 first = coarse.first * 2;
  const Floats fine = upsample(fetch(coarse), lesser(coarse.size * 2, size - first));
  return Tiler::crop_to(fine.executor(), fine, {box.first - first, box.size});
}

}  // namespace volmatch
