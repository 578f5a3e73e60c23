#include "core/fields/strain.h"

#include <array>

#include "core/fields/sampling.h"
#include "core/registration/output/output_stages.h"

namespace volmatch {
namespace {

std::array<double, 6> strain_from(const Mat3<double>& gradient, StrainMeasure measure) {
  if (measure == StrainMeasure::kJacobian) return {(Mat3<double>{} + gradient).determinant()};
  Mat3<double> strain = (gradient + gradient.transposed()) * 0.5;
  if (measure != StrainMeasure::kSmall) strain = strain + gradient.transposed() * gradient * 0.5;
  const auto [x, y, z] = strain;
  if (measure != StrainMeasure::kEquivalent) return {x.x, x.y, x.z, y.y, y.z, z.z};
  const Mat3<double> deviator = strain - Mat3<double>{} * ((x.x + y.y + z.z) / 3);
  return {std::sqrt((dot(deviator.x, deviator.x) + dot(deviator.y, deviator.y) + dot(deviator.z, deviator.z)) * 2 / 3)};
}

}  // namespace

Strain measure_strain(const Volume& field, StrainMeasure measure) {
  const Int3 size = field.grid.size;
  const int components = components_of(measure);
  const FieldVoxels vectors(field);
  const Mat3<float> index_from_physical = field.grid.index_from_physical().linear.as<float>();
  Volume volume(field.grid, PixelType::kFloat32, components);
  std::vector<Tally> tallies = tally_rows(size, components, [&](Int3 at, std::span<Tally> sums) {
    for (float* out = &volume.as<float>()[offset_of(at, size) * components]; at.x < size.x; ++at.x) {
      const auto values =
          strain_from(displacement_gradient(vectors, at, size, index_from_physical).as<double>(), measure);
      for (int component = 0; component < components; ++component) {
        *out++ = float(values[component]);
        sums[component].add(values[component]);
      }
    }
  });
  return {std::move(volume), std::move(tallies)};
}

}  // namespace volmatch
