// Interpolation for several voxels of a row at once. A GPU thread has one lane, and the CPU as many as suit its
// vectors.
#pragma once

#include "core/fields/window.h"
#include "core/geometry/interpolate.h"

namespace volmatch {

/// A point for each lane, laid out so that loops over them become vector instructions.
template <int Lanes>
struct Points {
  double x[Lanes], y[Lanes], z[Lanes];

  VM_INLINE Double3 operator[](int lane) const { return {x[lane], y[lane], z[lane]}; }
  VM_INLINE void put(int lane, Double3 point) { x[lane] = point.x, y[lane] = point.y, z[lane] = point.z; }
  /// To `point_of(lane)`.
  template <class Function>
  VM_INLINE void set(const Function& point_of) {
    for (int lane = 0; lane < Lanes; ++lane) put(lane, point_of(lane));
  }
};

/// The eight voxels around each of some indices. Past the faces, the voxels repeat.
template <int Lanes>
struct CellsAround {
  /// In the window's data: the first corner, and the steps from it.
  std::int64_t first[Lanes], x_step[Lanes], y_step[Lanes], z_step[Lanes];
  Points<Lanes> shares;

  template <class T>
  VM_INLINE CellsAround(const Points<Lanes>& indices, const Window<T>& window) {
    const Box box = window.box;
    const Int3 size = window.size;
    const std::int64_t row = box.size.x, slice = row * box.size.y;
    shares.set([&](int lane) { return nearest_inside(indices[lane], size); });
    shares.set([&](int lane) {
      const Int3 corner = shares[lane].template as<int>();
      first[lane] = offset_of(corner - box.first, box.size);
      x_step[lane] = corner.x < size.x - 1 ? 1 : 0;
      y_step[lane] = corner.y < size.y - 1 ? row : 0;
      z_step[lane] = corner.z < size.z - 1 ? slice : 0;
      return shares[lane] - corner.as<double>();
    });
  }

  /// Of values that lie `stride` apart.
  template <class T>
  VM_INLINE void gather(const T* values, int stride, T (&corners)[8][Lanes]) const {
    for (int lane = 0; lane < Lanes; ++lane) {
      VM_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        const std::int64_t step =
            (corner & 1) * x_step[lane] + (corner >> 1 & 1) * y_step[lane] + (corner >> 2) * z_step[lane];
        corners[corner][lane] = values[(first[lane] + step) * stride];
      }
    }
  }

  template <class T>
  VM_INLINE void interpolate(const T* values, int stride, double (&out)[Lanes]) const {
    T corners[8][Lanes];
    gather(values, stride, corners);
    for (int lane = 0; lane < Lanes; ++lane) {
      const auto row = [&](int start) {
        return mix(double(corners[start][lane]), double(corners[start + 1][lane]), shares.x[lane]);
      };
      out[lane] = mix(mix(row(0), row(2), shares.y[lane]), mix(row(4), row(6), shares.y[lane]), shares.z[lane]);
    }
  }
};

}  // namespace volmatch
