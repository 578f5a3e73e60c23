// Reads an image where a chain of transforms leads.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/chain.h"

namespace volmatch {

/// Rounds and saturates for integer types.
template <class T>
VM_INLINE T to_voxel_type(double value) {
  if constexpr (std::is_integral_v<T>) {
    constexpr T kLeast = std::numeric_limits<T>::min(), kMost = std::numeric_limits<T>::max();
    constexpr double kJustUnderHalf = 0.49999999999999994;
    value = greater(double(kLeast), value + std::copysign(kJustUnderHalf, value));
    return value >= double(kMost) ? kMost : T(value);
  } else {
    // Processors differ in the NaN that their arithmetic gives.
    return value == value ? T(value) : T(kMissing);  // NOLINT(misc-redundant-expression)
  }
}

/// What all interpolations share.
struct WarpJob {
  Chain index_from_voxel;
  ImageVoxels image;
  double background;
  bool repeats_faces;
  Int3 first;
  Window<std::byte> out;

  /// Where the tile's voxels from `at` on along x lie in the image.
  template <int Lanes>
  VM_INLINE Points<Lanes> indices_of(Int3 at) const {
    Points<Lanes> indices = index_from_voxel.follow<Lanes>(first + at);
    if (repeats_faces) {
      const Int3 size = image.voxels.size;
      indices.set([&](int lane) {
        return is_inside(indices[lane], size) ? indices[lane] : nearest_inside(indices[lane], size);
      });
    }
    return indices;
  }

  template <int Lanes>
  VM_INLINE void interpolate(const Points<Lanes>& indices, double (&values)[Lanes]) const {
    const CellsAround<Lanes> cells(indices, image.voxels);
    visit_type(image.type,
               [&](auto zero) { cells.interpolate(image.voxels.as<const decltype(zero)>().data, 1, values); });
  }

  /// With the background where the image does not reach.
  template <int Lanes>
  VM_INLINE void store(Int3 at, const Points<Lanes>& indices, double (&values)[Lanes]) const {
    for (int lane = 0; lane < Lanes; ++lane)
      values[lane] = is_inside(indices[lane], image.voxels.size) ? values[lane] : background;
    visit_type(image.type, [&](auto zero) {
      using T = decltype(zero);
      T* voxels = &out.as<T>()(first + at);
      for (int lane = 0; lane < Lanes; ++lane) voxels[lane] = to_voxel_type<T>(values[lane]);
    });
  }
};

struct WarpLinear {
  WarpJob job;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    const Points<Lanes> indices = job.indices_of<Lanes>(at);
    double values[Lanes];
    job.interpolate(indices, values);
    job.store(at, indices, values);
  }
};

struct WarpCubic {
  WarpJob job;
  Window<const float> coefficients;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    const Points<Lanes> indices = job.indices_of<Lanes>(at);
    double values[Lanes];
    sum_splines(indices, values);
    for (int lane = 0; lane < Lanes; ++lane) {
      if (is_known(float(values[lane]))) continue;
      const Points<1> index{{indices.x[lane]}, {indices.y[lane]}, {indices.z[lane]}};
      double linear[1];
      job.interpolate(index, linear);
      values[lane] = linear[0];
    }
    job.store(at, indices, values);
  }

  template <int Lanes>
  VM_INLINE void sum_splines(const Points<Lanes>& indices, double (&values)[Lanes]) const {
    const Int3 size = coefficients.size;
    const CellsAround<Lanes> cells(indices, coefficients);
    double weights[3][4][Lanes];
    for (int lane = 0; lane < Lanes; ++lane) {
      VM_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const SplineTaps<double> taps(cells.shares[lane][axis], 0, 4);
        VM_UNROLL
        for (int tap = 0; tap < 4; ++tap) weights[axis][tap][lane] = taps.weight[tap];
      }
    }
    const std::int64_t row = coefficients.box.size.x, slice = row * coefficients.box.size.y;
    for (int lane = 0; lane < Lanes; ++lane) {
      const Double3 index = indices[lane];
      if (!is_before(index - 1.5, (size - 4).as<double>() + 0.5)) {
        const Double3 mirrored = nearest_inside(index, size) * 2 - index;
        values[lane] = is_inside(index, size) ? interpolate_cubic(mirrored, size, coefficients) : 0;
        continue;
      }
      // Away from the faces, the four taps along x lie together and are summed as one vector.
      const float* corner = coefficients.data + cells.first[lane] - 1 - row - slice;
      double columns[4];
      VM_KEEP_LOOP for (int x = 0; x < 4; ++x) {
        double column = 0;
        VM_UNROLL
        for (int z = 0; z < 4; ++z) {
          double plane = 0;
          VM_UNROLL
          for (int y = 0; y < 4; ++y) plane += weights[1][y][lane] * corner[z * slice + y * row + x];
          column += weights[2][z][lane] * plane;
        }
        columns[x] = column;
      }
      values[lane] = 0;
      for (int x = 0; x < 4; ++x) values[lane] += weights[0][x][lane] * columns[x];
    }
  }
};

/// Labels are compared and copied as bits, so that every type keeps them exactly.
struct WarpLabels {
  WarpJob job;
  int voxel_bytes;
  std::uint64_t background_bits;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    const Points<Lanes> indices = job.indices_of<Lanes>(at);
    const CellsAround<Lanes> cells(indices, job.image.voxels);
    if (voxel_bytes == 1) return copy_heaviest<std::uint8_t>(at, indices, cells);
    if (voxel_bytes == 2) return copy_heaviest<std::uint16_t>(at, indices, cells);
    if (voxel_bytes == 4) return copy_heaviest<std::uint32_t>(at, indices, cells);
    copy_heaviest<std::uint64_t>(at, indices, cells);
  }

  template <class Bits, int Lanes>
  VM_INLINE void copy_heaviest(Int3 at, const Points<Lanes>& indices, const CellsAround<Lanes>& cells) const {
    Bits corners[8][Lanes];
    cells.gather(job.image.voxels.as<const Bits>().data, 1, corners);
    Bits* voxels = &job.out.as<Bits>()(job.first + at);
    for (int lane = 0; lane < Lanes; ++lane) {
      Bits labels[8];
      bool is_flat = true;
      VM_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        labels[corner] = corners[corner][lane];
        is_flat &= labels[corner] == labels[0];
      }
      voxels[lane] = !is_inside(indices[lane], job.image.voxels.size) ? Bits(background_bits)
                     : is_flat                                        ? labels[0]
                                                                      : heaviest(labels, cells.shares[lane]);
    }
  }

  template <class Bits>
  VM_INLINE static Bits heaviest(const Bits (&labels)[8], Double3 share) {
    double weights[8];
    VM_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const auto along = [&](int axis) { return (corner >> axis & 1) == 1 ? share[axis] : 1 - share[axis]; };
      weights[corner] = along(0) * along(1) * along(2);
    }
    Bits best = 0;
    double most = -1;
    for (const Bits label : labels) {
      double weight = 0;
      for (int corner = 0; corner < 8; ++corner) weight += labels[corner] == label ? weights[corner] : 0;
      if (weight > most) best = label, most = weight;
    }
    return best;
  }
};

/// A box of an image as floats. What a float cannot hold is missing.
struct ConvertToFloats {
  ImageVoxels image;
  Int3 first;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const float value =
        visit_type(image.type, [&](auto zero) { return float(image.voxels.as<const decltype(zero)>()(first + at)); });
    out(at) = is_known(value * 0) ? value : kMissing;
  }
};

VM_STAGE(WarpLinear);
VM_STAGE(WarpCubic);
VM_STAGE(WarpLabels);
VM_STAGE(ConvertToFloats);

}  // namespace volmatch
