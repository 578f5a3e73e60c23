#include "core/fields/field_map.h"

#include "core/compute/view.h"

namespace volmatch {
namespace {

/// ITK repeats the outer vectors for half a voxel.
constexpr double kItkMargin = 0.5;

/// The least-squares affine map from index to displacement. On a regular lattice the axes separate.
Affine fit_displacement(const FieldVoxels& field) {
  const Int3 stride = greater(field.size / 32, Int3::all(1));
  const Int3 lattice = (field.size - 1) / stride + 1;
  const Double3 middle = ((lattice - 1) * stride).as<double>() / 2;
  Mat3<double> moment = Mat3<double>::diagonal({});
  Double3 sum, spread;
  for (std::int64_t node = 0; node < count(lattice); ++node) {
    const Int3 at = voxel_at(node, lattice) * stride;
    const Double3 arm = at.as<double>() - middle, vector = field(at).as<double>();
    moment = moment + Mat3<double>{vector * arm.x, vector * arm.y, vector * arm.z};
    spread += arm * arm;
    sum += vector;
  }
  const Mat3<double> slope = moment * Mat3<double>::diagonal(Double3::all(1) / greater(spread, Double3::all(0.25)));
  return {slope, sum / double(count(lattice)) - slope * middle};
}

}  // namespace

FieldMap::FieldMap(const Volume& field)
    : vectors_(field),
      physical_from_index_(field.grid.physical_from_index),
      index_from_physical_(field.grid.index_from_physical()),
      tolerance_(1e-5 * least(field.grid.spacing())) {
  const Affine fit = fit_displacement(vectors_);
  const Affine rough{physical_from_index_.linear + fit.linear, physical_from_index_.offset + fit.offset};
  const bool is_flat = std::abs((index_from_physical_.linear * rough.linear).determinant()) < 1e-9;
  slope_ = is_flat ? Mat3<double>::diagonal({}) : fit.linear;
  rough_inverse_ = is_flat ? index_from_physical_ : rough.inverse();
}

Double3 FieldMap::moved(Double3 index, double margin) const {
  const Double3 held = lesser(greater(index, Double3::all(-margin)), (vectors_.size - 1).as<double>() + margin);
  return physical_from_index_(index) + vectors_.between(index) + slope_ * (index - held);
}

Mat3<double> FieldMap::derivative(Double3 index, double margin) const {
  const Int3 last = vectors_.size - 1;
  const Double3 held = nearest_inside(index, vectors_.size);
  const Int3 cell = lesser(held.as<int>(), greater(last - 1, Int3{}));
  const Double3 share = held - cell.as<double>();
  Double3 corners[8];
  for (int corner = 0; corner < 8; ++corner) {
    corners[corner] = vectors_(lesser(cell + cell_member({}, corner), last)).as<double>();
  }
  Mat3<double> result = physical_from_index_.linear;
  for (int axis = 0; axis < 3; ++axis) {
    const int second = (axis + 1) % 3, third = (axis + 2) % 3;
    const auto edge = [&](int start) { return corners[start | 1 << axis] - corners[start]; };
    const auto face = [&](int start) { return mix(edge(start), edge(start | 1 << second), share[second]); };
    const double beyond = std::abs(index[axis] - held[axis]);
    if (beyond == 0) result[axis] += mix(face(0), face(1 << third), share[third]);
    if (beyond > margin) result[axis] += slope_[axis];
  }
  return result;
}

/// Newton's method. A step is halved until it helps; if none does, the affine fit gives another direction.
FieldMap::Source FieldMap::solve(Double3 target, Double3 index, double margin) const {
  Double3 miss = target - moved(index, margin);
  const auto advance = [&](Double3 step) {
    for (int halving = 0; halving < 10; ++halving, step = step / 2) {
      const Double3 next_miss = target - moved(index + step, margin);
      if (dot(next_miss, next_miss) < 0.999 * dot(miss, miss)) {
        index += step;
        miss = next_miss;
        return true;
      }
    }
    return false;
  };
  for (int iteration = 0; iteration < 40 && length(miss) > tolerance_; ++iteration) {
    if (!advance(derivative(index, margin).inverse() * miss) && !advance(rough_inverse_.linear * miss)) break;
  }
  return {index, length(miss), length(miss) <= 100 * tolerance_};
}

FieldMap::Source FieldMap::source_of(Double3 target, Double3 guess) const {
  Source best = solve(target, guess);
  // A fold, or the crease where the field ends, can trap the search. Other starts lie ever further around it.
  for (int attempt = 0; attempt <= 18 && !best.found; ++attempt) {
    const Double3 start = attempt == 0
                              ? rough_inverse_(target)
                              : best.index + (face_step(attempt % 6) * (1 << (attempt - 1) / 6 * 2)).as<double>();
    if (const Source other = solve(target, start); other.residual < best.residual) best = other;
  }
  return best;
}

MappedPoint FieldMap::forward(Double3 fixed_point) const {
  const Double3 index = index_from_physical_(fixed_point);
  return {moved(index, kItkMargin), is_inside(index, vectors_.size)};
}

MappedPoint FieldMap::backward(Double3 moving_point) const {
  // The margin folds when the field turns far, so it is left out until the answer is near.
  Source source = source_of(moving_point, rough_inverse_(moving_point));
  if (const Source exact = solve(moving_point, source.index, kItkMargin); exact.found) source = exact;
  return {physical_from_index_(source.index), source.found && is_inside(source.index, vectors_.size)};
}

}  // namespace volmatch
