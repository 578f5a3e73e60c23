#include "core/registration/image_pair.h"

#include "core/image_ops.h"
#include "core/stages/descriptor_stages.h"
#include "core/stages/image_stages.h"
#include "core/tune.h"

namespace volmatch {
namespace {

VoxelMap voxel_map(const Deformation& deformation, const Grid& fixed, const Grid& moving, int level) {
  const Affine moving_from_fixed = moving.index_from_physical() * deformation.linear * fixed.physical_from_index;
  return {deformation.field.nodes, std::ldexp(1.0F, deformation.field.level - level), moving_from_fixed.as<float>()};
}

/// Along a thin axis the outer slices repeat further, or any tilt would leave nothing to compare.
Float3 margins(Int3 size, float usual) {
  const auto margin = [&](int side) { return side < 8 ? 3 : usual; };
  return {margin(size.x), margin(size.y), margin(size.z)};
}

template <int Dilation>
Descriptors describe_with(const Floats& image, float noise_floor) {
  Executor& executor = image.executor();
  const auto distances =
      make_image<PatchDistances<Dilation>, std::uint32_t>(executor, image.size(), kDescriptorWords, image);
  return make_image<Describe<Dilation>, std::uint32_t>(executor, image.size(), kDescriptorWords, distances,
                                                       noise_floor);
}

}  // namespace

Field Field::on_level(int target, const Pyramid& fixed) && {
  if (!nodes) return {Floats::zeros(fixed.executor(), fixed.grid(target).size, 3), target};
  for (; level < target; ++level) nodes = halve(nodes, 0.5F);
  for (; level > target; --level) nodes = redouble(nodes, fixed.grid(level - 1).size, 2);
  return std::move(*this);
}

Descriptors describe(const Floats& raw, const Level& level, int pooling) {
  Floats smoothed;
  if (tune(pooling ? "b_pre" : "d_pre", 0) > 0.5) smoothed = smooth(copy(raw), 1);
  const Floats& image = smoothed ? smoothed : raw;
  const float noise_floor = 27 * tune(pooling ? "b_floor" : "d_floor", 0.3) * level.contrast;
  Descriptors descriptors = tune(pooling ? "b_dil" : "d_dil", 1) > 1.5 ? describe_with<2>(image, noise_floor)
                                                                       : describe_with<1>(image, noise_floor);
  for (int round = 0; round < pooling; ++round) {
    descriptors = make_image<PoolDescriptors, std::uint32_t>(image.executor(), halved(descriptors.size()),
                                                             kDescriptorWords, descriptors);
  }
  return descriptors;
}

Floats ImagePair::warp(const Deformation& deformation, int level, Int3 border) const {
  const Level& source = moving[level];
  const Grid grid = fixed.grid(level).cropped({-border, fixed.grid(level).size + border * 2});
  return make_image<Warp<false>>(executor(), grid.size, 1, source.image,
                                 voxel_map(deformation, grid, source.grid, level),
                                 margins(source.grid.size, tune("margin", 1.5)));
}

Floats ImagePair::warp_cubic(const Deformation& deformation, const Floats& coefficients) const {
  const Grid grid = fixed.grid(0);
  return make_image<Warp<true>>(executor(), grid.size, 1, coefficients, voxel_map(deformation, grid, moving.grid(0), 0),
                                margins(coefficients.size(), 0.01F));
}

}  // namespace volmatch
