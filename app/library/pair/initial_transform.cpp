#include "app/library/pair/initial_transform.h"

#include "app/library/transforms.h"
#include "core/errors.h"

namespace volmatch {

void check_orientation(const Affine& linear, const Message& name) {
  if (linear.linear.determinant() > 1e-6) return;
  throw InputError(name, ": the transform mirrors or flattens space, so every field from it would fold");
}

std::optional<Affine> check_initial(const TransformArgument& initial, const Reading& reading) {
  const TransformInput input({initial}, std::nullopt, reading);
  if (!input.is_linear()) return std::nullopt;
  const Affine linear = input.read().start();
  check_orientation(linear, input.first().name.string());
  return linear;
}

void read_initial(const TransformArgument& initial, const InputVolume& fixed, const Reading& reading,
                  RegistrationSettings& settings) {
  const TransformInput input({initial}, fixed, reading);
  input.check_direction();
  if (const HeldField* field = input.first().first_field();
      field != nullptr && field->is_bare && field->grid.size != fixed.grid().size)
    throw InputError(Setting::kInitialTransform, ": a field with no geometry must have the fixed volume's size");
  const Transform transform = input.read();
  if (transform.is_linear()) {
    settings.initial = transform.start();
    return;
  }
  // A B-spline is smooth, and only starts the fit, so it need not be evaluated at every voxel of a large volume.
  constexpr double kMostNodes = 1 << 22;
  const int step = int(std::ceil(std::cbrt(double(fixed.grid().voxels()) / kMostNodes)));
  settings.initial_field = as_one_field(*make_cpu_executor(), transform, fixed.grid().every(step));
  const FieldMap map(*settings.initial_field);
  check_orientation({Mat3<double>{} + map.slope * map.physical_from_index.linear.inverse()},
                    input.first().name.string());
}

}  // namespace volmatch
