// A field as a map of points, x to x + u(x), and the search for the point that it takes to another.
#pragma once

#include "core/compute/view.h"
#include "core/fields/sampling.h"

namespace volmatch {

/// Past its faces the field continues with the slope of its affine fit, so that a turned volume stays turned.
struct FieldMap {
  /// The field must outlive this.
  explicit FieldMap(const Volume& field);

  FieldVoxels vectors;
  Affine physical_from_index;
  Mat3<double> slope;
  /// The field's index for a moving point, by the affine fit, and about how far that misses, in voxels.
  Affine rough_inverse;
  double rough_error = 0;
  double tolerance;

  /// Where a place in the field moves, and the derivative of that by the index.
  struct Local {
    Double3 place;
    Mat3<double> derivative;
  };

  VM_INLINE Int3 cell_of(Double3 index) const {
    return lesser(nearest_inside(index, vectors.size).as<int>(), greater(vectors.size - 2, Int3{}));
  }
  VM_INLINE Int3 far_corner(Int3 cell) const { return lesser(cell + 1, vectors.size - 1); }

  VM_INLINE bool holds(Int3 cell) const { return vectors.holds(cell, far_corner(cell)); }

  /// The vectors at a cell's corners, which count along x, then y, then z.
  struct Corners {
    const Float3* first;
    std::int64_t x_step, y_step, z_step;
    VM_INLINE const Float3& operator()(int corner) const {
      return first[(corner & 1) * x_step + (corner >> 1 & 1) * y_step + (corner >> 2) * z_step];
    }
  };
  VM_INLINE Corners corners_of(Int3 cell) const {
    const Int3 step = lesser(vectors.size - 1, Int3::all(1)), box = vectors.box.size;
    return {&vectors(cell), step.x, offset_of({0, step.y, 0}, box), offset_of({0, 0, step.z}, box)};
  }

  /// Within `margin` voxels of the outer nodes, their vectors repeat.
  VM_INLINE Local at(Double3 index, double margin) const { return at(index, margin, corners_of(cell_of(index))); }
  /// It has no branches, so that a loop over it can be vectorised.
  template <class CornersOfCell>
  VM_INLINE Local at(Double3 index, double margin, const CornersOfCell& corners) const {
    const Double3 held = nearest_inside(index, vectors.size);
    const Double3 share = held - cell_of(index).as<double>();
    // Trilinear interpolation, whose differences are also the derivative.
    Double3 faces[2], along_x[2], along_y[2];
    VM_UNROLL
    for (int side = 0; side < 2; ++side) {
      const auto node = [&](int corner) { return corners(4 * side + corner).template as<double>(); };
      const Double3 near_edge = node(1) - node(0), far_edge = node(3) - node(2);
      const Double3 near = node(0) + near_edge * share.x;
      along_x[side] = mix(near_edge, far_edge, share.y);
      along_y[side] = node(2) + far_edge * share.x - near;
      faces[side] = near + along_y[side] * share.y;
    }
    Local local{physical_from_index(index) + mix(faces[0], faces[1], share.z),
                {mix(along_x[0], along_x[1], share.z), mix(along_y[0], along_y[1], share.z), faces[1] - faces[0]}};
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double beyond = index[axis] - held[axis], sloped = beyond - clamped(beyond, -margin, margin);
      local.place += slope[axis] * sloped;
      local.derivative[axis] =
          local.derivative[axis] * (beyond == 0 ? 1.0 : 0.0) + slope[axis] * (sloped != 0 ? 1.0 : 0.0);
    }
    local.derivative = local.derivative + physical_from_index.linear;
    return local;
  }
};

class SourceSearch {
 public:
  struct Source {
    Double3 index;
    /// How far from the target the field takes it.
    double residual;
    bool found;
    Mat3<double> derivative;
  };

  /// A step helps if it takes the square of the residual below this share.
  static constexpr double kLeastGain = 0.999;

  /// It gives up after so many looks at the field in all, or if it needs a node that the map's window lacks.
  VM_INLINE explicit SourceSearch(const FieldMap& map, std::int64_t looks = std::numeric_limits<std::int64_t>::max())
      : map_(map), looks_left_(looks) {}
  VM_INLINE std::int64_t looks_left() const { return looks_left_; }
  VM_INLINE bool gave_up() const { return looks_left_ < 0; }

  /// Newton's method. A step is halved until it helps; if none does, the affine fit gives another direction.
  VM_INLINE Source solve(Double3 target, Double3 start, double margin) {
    constexpr int kMostSteps = 40, kHalvings = 10;
    Source best{start, 0, false, {}};
    Double3 miss, step;
    double least_square = std::numeric_limits<double>::infinity();
    for (int steps = 0, failures = 0; steps <= kMostSteps && failures < 2 * kHalvings;) {
      const Double3 index = best.index + step;
      looks_left_ = map_.holds(map_.cell_of(index)) ? looks_left_ - 1 : -1;
      if (gave_up()) break;
      const FieldMap::Local local = map_.at(index, margin);
      const double square = dot(target - local.place, target - local.place);
      if (square < kLeastGain * least_square) {
        best.index = index, best.derivative = local.derivative;
        miss = target - local.place, least_square = square;
        if (square <= squared(map_.tolerance)) break;
        step = local.derivative.inverse() * miss;
        ++steps, failures = 0;
      } else {
        step = ++failures == kHalvings ? map_.rough_inverse.linear * miss : step / 2;
      }
    }
    best.residual = std::sqrt(least_square);
    best.found = best.residual <= 100 * map_.tolerance;
    return best;
  }

  /// The place in the field that moves to `target`, or as near to it as any was found to. Tries `guess` first.
  VM_INLINE Source source_of(Double3 target, Double3 guess) {
    Source best{};
    // A fold, or the crease where the field ends, can trap the search. Other starts lie ever further around it.
    for (int attempt = 0; attempt < 20; ++attempt) {
      if (const Source other = solve(target, guess, 0); attempt == 0 || other.residual < best.residual) best = other;
      if (best.found || gave_up()) break;
      guess = attempt == 0 ? map_.rough_inverse(target)
                           : best.index + (face_step(attempt % 6) * (1 << (attempt - 1) / 6 * 2)).as<double>();
    }
    return best;
  }

 private:
  const FieldMap& map_;
  std::int64_t looks_left_;
};

}  // namespace volmatch
