#include "core/registration/prepare/image_pair.h"

#include "core/compute/filters.h"
#include "core/registration/prepare/descriptor_stages.h"
#include "core/registration/prepare/image_stages.h"

namespace volmatch {
namespace {

/// `margin` is how far the outer voxels of `values`, which lie on the moving grid of `level`, repeat.
template <bool Cubic>
Floats warp_with(const ImagePair& pair, const Deformation& deformation, int level, const Grid& grid,
                 const Floats& values, float margin) {
  Executor& executor = pair.executor();
  const Affine moving_from_fixed =
      pair.moving.grid(level).index_from_physical() * deformation.linear * grid.physical_from_index;
  // Along a thin axis they repeat further, or any tilt would leave nothing to compare.
  const auto margin_for = [&](int side) { return side < 8 ? 3 : margin; };
  const Int3 size = values.size();
  const MovingImage<Cubic> moving{
      values, moving_from_fixed.as<float>(), {margin_for(size.x), margin_for(size.y), margin_for(size.z)}};
  const Field& field = deformation.field;
  if constexpr (!Cubic) {
    if (!field.nodes) return make_image<WarpLinearly>(executor, grid.size, 1, moving);
  }

  const bool fits = field.nodes && field.level == level + 1;
  const Field fitting =
      fits ? Field{} : Field{field.nodes ? copy(field.nodes) : Floats(), field.level}.on_level(level + 1, pair.fixed);
  Floats warped(executor, grid.size);
  executor.run(pairs_of(grid.size), WarpByField<Cubic>{moving, fits ? field.nodes : fitting.nodes, warped});
  return warped;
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

Descriptors describe(const Floats& image, const Level& level, int pooling) {
  // A patch has 27 voxels. Searches gain from wider, more sensitive descriptors; refinement from sharp, quiet ones.
  const float patch_contrast = 27 * level.contrast;
  Descriptors descriptors =
      pooling > 0 ? describe_with<2>(image, 0.3F * patch_contrast) : describe_with<1>(image, 2 * patch_contrast);
  for (int round = 0; round < pooling; ++round) {
    descriptors = make_image<PoolDescriptors, std::uint32_t>(image.executor(), halved(descriptors.size()),
                                                             kDescriptorWords, descriptors);
  }
  return descriptors;
}

Floats ImagePair::warp(const Deformation& deformation, int level, Int3 border) const {
  const Grid grid = fixed.grid(level).cropped({-border, fixed.grid(level).size + border * 2});
  // The fixed descriptors see repeated voxels at their faces too.
  return warp_with<false>(*this, deformation, level, grid, moving[level].image, 1.5F);
}

Floats ImagePair::warp_cubic(const Deformation& deformation, const Floats& coefficients) const {
  return warp_with<true>(*this, deformation, 0, fixed.grid(0), coefficients, 0.01F);
}

}  // namespace volmatch
