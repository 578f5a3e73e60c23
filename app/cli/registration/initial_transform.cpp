#include "app/cli/registration/initial_transform.h"

#include "app/cli/tools/transform_input.h"
#include "app/library/transforms.h"
#include "core/compute/cpu/cpu_executor.h"
#include "core/errors.h"

namespace volmatch::app {
namespace {

void check_orientation(const Affine& linear, const Path& file) {
  if (linear.linear.determinant() > 1e-6) return;
  throw InputError(file.string(), ": the transform mirrors or flattens space, so every field from it would fold");
}

}  // namespace

std::optional<Affine> check_initial(const Path& file, const Reading& reading) {
  TransformInput input({file}, Path(), reading);
  if (!input.is_linear()) return std::nullopt;
  const Affine linear = input.read().start();
  check_orientation(linear, file);
  return linear;
}

void read_initial(const Path& file, const InputVolume& fixed, const Reading& reading, RegistrationSettings& settings) {
  const Transform transform = TransformInput({file}, fixed, reading).read();
  if (transform.is_linear()) {
    settings.initial = transform.start();
    return;
  }
  settings.initial_field = as_one_field(*make_cpu_executor(), transform);
  const FieldMap map(*settings.initial_field);
  check_orientation({Mat3<double>{} + map.slope * map.physical_from_index.linear.inverse()}, file);
}

}  // namespace volmatch::app
