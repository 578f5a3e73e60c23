// Linearises the difference between the fixed and the warped image, for each cell of 2×2×2 voxels. Gradients are
// the mean of both images', and a central difference is a gradient per node.
#pragma once

#include "core/compute/fine_pair.h"
#include "core/compute/stage.h"
#include "core/registration/prepare/descriptor.h"
#include "core/registration/terms/cell_residuals.h"
#include "core/registration/terms/local_statistics.h"
#include "core/registration/terms/normal_equations.h"

namespace volmatch {

struct DescriptorTerm {
  struct Sums {
    Symmetric<int> curvature;
    Int3 force;
    int residuals;
  };

  DescriptorsIn fixed, warped;
  float weight;
  float small_residual;  ///< Above this the cost grows like the residual, not like its square.
  FloatsIn others;       ///< NormalEquations to add to.
  FloatsOut out;

  static constexpr int reach() { return 1; }
  VM_INLINE void prefetch(Int3 at) const {
    fixed.prefetch_members(at, kDescriptorWords), warped.prefetch_members(at, kDescriptorWords),
        others.prefetch(at, NormalEquations::kChannels), out.prefetch(at, NormalEquations::kChannels);
  }
  template <class Voxel>
  VM_INLINE void operator()(Voxel cell) const {
    Sums sums{};
    int known = 0;
    VM_UNROLL
    for (int member = 0; member < 4; ++member) {
      // Descriptors are smooth, so two opposite rows of the cell say as much as all four.
      const Int3 at = cell * 2 + Int3{member % 2, member / 2, member / 2};
      std::uint32_t flags = fixed.near(cell, at) | warped.near(cell, at);
      VM_UNROLL
      for (int face = 0; face < 6; ++face) {
        flags |= fixed.near(cell, at + face_step(face)) | warped.near(cell, at + face_step(face));
      }
      const std::uint32_t keep = ((flags & kMissingBit) >> 7) - 1;
      known += int(keep & 1);
      add_word(cell, at, 0, keep, sums);
      add_word(cell, at, 1, keep, sums);
      add_word(cell, at, 2, keep, sums);
    }
    const float spread = std::sqrt(float(sums.residuals) / float(12 * greater(known, 1)) + squared(small_residual));
    const NormalEquations all{{sums.curvature.diagonal.as<float>(), sums.curvature.mixed.as<float>()},
                              sums.force.as<float>()};
    (NormalEquations::load(others, cell) + all * (weight / (4 * 12 * 127) / spread)).store(out, cell);
  }

  template <class Voxel>
  VM_INLINE std::uint32_t slope(Voxel cell, Int3 at, Int3 step, int word) const {
    return channel_differences(channel_means(fixed.near(cell, at + step, word), warped.near(cell, at + step, word)),
                               channel_means(fixed.near(cell, at - step, word), warped.near(cell, at - step, word)));
  }

  template <class Voxel>
  VM_INLINE void add_word(Voxel cell, Int3 at, int word, std::uint32_t keep, Sums& sums) const {
    const std::uint32_t x = slope(cell, at, {1, 0, 0}, word) & keep;
    const std::uint32_t y = slope(cell, at, {0, 1, 0}, word) & keep;
    const std::uint32_t z = slope(cell, at, {0, 0, 1}, word) & keep;
    const std::uint32_t residual = channel_differences(fixed.near(cell, at, word), warped.near(cell, at, word)) & keep;
    add_products(x, y, z, x, y, z, sums.curvature.diagonal);
    add_products(y, z, x, z, x, y, sums.curvature.mixed);
    add_products(x, y, z, residual, residual, residual, sums.force);
    sums.residuals = add_dot_product(residual, residual, sums.residuals);
  }

  VM_INLINE static void add_products(std::uint32_t ax, std::uint32_t ay, std::uint32_t az, std::uint32_t bx,
                                     std::uint32_t by, std::uint32_t bz, Int3& sums) {
    sums = {add_dot_product(ax, bx, sums.x), add_dot_product(ay, by, sums.y), add_dot_product(az, bz, sums.z)};
  }
};

/// Sums of 1, f, w, f², w² and f·w over the voxels that are known in both images.
struct CellMoments {
  static constexpr int kChannels = 6;
  FloatsIn fixed, warped;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel cell) const {
    Float3 first, second;
    VM_UNROLL
    for (int member = 0; member < 8; ++member) {
      const float raw_f = fixed.near(cell, cell_member(cell, member));
      const float raw_w = warped.near(cell, cell_member(cell, member));
      const bool known = is_known(raw_f + raw_w);
      const float f = known ? raw_f : 0, w = known ? raw_w : 0;
      first += {known ? 1.0F : 0.0F, f, w};
      second += {f * f, w * w, f * w};
    }
    out.set_vector(cell, first, 0);
    out.set_vector(cell, second, 3);
  }
};

/// For each cell: the gain and the offset that take the warped image to the fixed one, and the weight of what they
/// leave. It runs over pairs of cells.
struct FitGains {
  FloatsIn moments, wide_moments;  ///< CellMoments, on the next coarser grid.
  IntensityModel model;
  WideModel wide;
  FloatsOut out;

  static constexpr bool kTakesShortRows = true;
  static constexpr int reach() { return 0; }
  int scalar_tail() const { return out.size.x % 2; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel pair) const {
    const FineVectors first(moments, pair, 0), second(moments, pair, 3);
    const FineVectors wide_first(wide_moments, pair, 0), wide_second(wide_moments, pair, 3);
    const LocalGain even = wide.fit({first.even, second.even}, {wide_first.even, wide_second.even}, model),
                    odd = wide.fit({first.odd, second.odd}, {wide_first.odd, wide_second.odd}, model);
    FinePair::store(out, pair, 0, even.gain, odd.gain);
    FinePair::store(out, pair, 1, even.offset, odd.offset);
    FinePair::store(out, pair, 2, even.weight, odd.weight);
  }
};

/// The squared residual that FitGains leave.
struct IntensityTerm {
  FloatsIn fixed, warped, gains;
  float weight;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  VM_INLINE void prefetch(Int3 at) const {
    fixed.prefetch_members(at), warped.prefetch_members(at), gains.prefetch(at, 3),
        out.prefetch(at, NormalEquations::kChannels);
  }
  template <class Voxel>
  VM_INLINE void operator()(Voxel cell) const {
    const NormalEquations sums = CellResiduals(fixed, warped, cell, gains(cell, 0), gains(cell, 1)).equations;
    (sums * (weight / 8 * gains(cell, 2))).store(out, cell);
  }
};

/// The share of each cell's voxels that are not air.
struct MarkSolid {
  FloatsIn image;
  float air;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel cell) const {
    float sum = 0;
    VM_UNROLL
    for (int member = 0; member < 8; ++member) sum += image.near(cell, cell_member(cell, member)) <= air ? 0 : 0.125F;
    out(cell) = sum;
  }
};

/// Weighs each node's equations, in place, by the solid share around it and by the local correlation.
struct WeighSubject {
  FloatsIn solid, moments;
  float least;
  FloatsOut equations;

  VM_INLINE void operator()(Int3 at) const {
    const LocalStatistics local(moments, at);
    const float explained =
        lesser(squared(local.covariance) / (local.fixed_variance * local.warped_variance + 1e-12F), 1.0F);
    (NormalEquations::load({equations.data, equations.size}, at) *
     ((least + squared(squared(solid(at)))) * squared(explained)))
        .store(equations, at);
  }
};

VM_STAGE(MarkSolid);
VM_STAGE(WeighSubject);
VM_STAGE(DescriptorTerm);
VM_STAGE(CellMoments);
VM_STAGE(FitGains);
VM_STAGE(IntensityTerm);

}  // namespace volmatch
