// Draws one plane through a registration, for the report.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/gradient.h"
#include "core/fields/sampling.h"
#include "core/fields/tensor.h"
#include "core/value_statistics.h"

namespace volmatch {

/// Fixed, moving, warped, displacement, Jacobian, confidence, inside: the order that the report's script expects.
constexpr int kSectionLayers = 7;

/// That of the Jacobian determinant at the nearest node.
VM_INLINE double log_jacobian_near(const FieldVoxels& field, Double3 node, const Mat3<float>& node_from_point) {
  const Int3 at = nearest_inside(node + 0.5, field.size).as<int>();
  const float jacobian = (Mat3<float>{} + displacement_gradient(field, at, field.size, node_from_point)).determinant();
  return logarithm(greater(1e-3, double(jacobian)));
}

/// An image, and the values that are black and white.
struct GreyImage {
  ImageVoxels image;
  Affine index_from_point;
  ValueRange window;

  /// In this order NaN becomes black.
  VM_INLINE static int shade(double value, ValueRange range) {
    return int(std::round(255 * lesser(greater(0.0, (value - range.low) / (range.high - range.low)), 1.0)));
  }
  VM_INLINE bool holds(Double3 point) const { return is_inside(index_from_point(point), image.voxels.size); }
  VM_INLINE int operator()(Double3 point) const { return shade(image.between(index_from_point(point)), window); }
};

struct DrawSection {
  GreyImage fixed, moving;
  /// On the field's grid, which is the one that its map leads to.
  GreyImage confidence;
  FieldVoxels field;
  ValueRange displacement, log_jacobian;
  Affine point_from_pixel;
  /// Further rows repeat the last.
  int height;
  /// A channel for each layer.
  View<std::uint8_t> out;

  VM_INLINE void operator()(Int3 at) const {
    const Double3 point = point_from_pixel(Int3{at.x, lesser(at.y, height - 1), 0}.as<double>());
    int shades[kSectionLayers] = {0, moving.holds(point) ? moving(point) : 0, 0, 0, 128, 0, 0};
    if (fixed.holds(point)) {
      const Affine& node_from_point = confidence.index_from_point;
      const Double3 node = node_from_point(point), shift = field.between(node);
      shades[0] = fixed(point);
      shades[2] = moving.holds(point + shift) ? moving(point + shift) : 0;
      shades[3] = GreyImage::shade(length(shift), displacement);
      shades[4] = GreyImage::shade(log_jacobian_near(field, node, node_from_point.linear.as<float>()), log_jacobian);
      shades[5] = confidence(point);
      shades[6] = 255;
    }
    VM_UNROLL
    for (int layer = 0; layer < kSectionLayers; ++layer) out(at, layer) = std::uint8_t(shades[layer]);
  }
};

VM_STAGE(DrawSection);

}  // namespace volmatch
