#include "io/transform_file.h"

#include <itkTransform.h>
#include <itkTransformFactoryBase.h>

#include <mutex>

#include "io/file_names.h"
#include "io/output_file.h"
#include "io/read/refusal.h"
#include "io/read/transform_entries.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

using Transform = itk::Transform<double, 3, 3>;

[[noreturn]] void refuse_transform(std::string_view cause) {
  refuse("{}. Give a linear 3D ITK transform, saved as .tfm, .txt or .mat.", cause);
}

/// Null unless ITK knows `kind` as a 3D transform.
Transform::Pointer create_transform(std::string kind) {
  if (const std::size_t at = kind.find("_float_"); at != kind.npos) kind.replace(at, 7, "_double_");
  static std::mutex factory_mutex;
  const std::scoped_lock lock(factory_mutex);
  itk::TransformFactoryBase::RegisterDefaultTransforms();
  const itk::LightObject::Pointer object = itk::ObjectFactoryBase::CreateInstance(kind.c_str());
  // The factory keeps a reference for the caller to drop.
  if (object) object->UnRegister();
  return dynamic_cast<Transform*>(object.GetPointer());
}

Transform::ParametersType parameters_of(const std::vector<double>& values) {
  Transform::ParametersType parameters(values.size());
  std::ranges::copy(values, parameters.begin());
  return parameters;
}

Transform::Pointer transform_of(const TransformEntry& entry) {
  Transform::Pointer transform = create_transform(entry.kind);
  if (!transform || !transform->IsLinear()) refuse_transform(fmt::format("it holds a {:.80}", entry.kind));
  // Older files give an Euler rotation its centre, but not its order of axes.
  const std::size_t least_fixed = std::min<std::size_t>(transform->GetFixedParameters().size(), 3);
  if (entry.parameters.size() != transform->GetNumberOfParameters() || !entry.fixed_parameters ||
      entry.fixed_parameters->size() < least_fixed) {
    refuse_damaged(fmt::format("it is truncated or damaged: its {} has the wrong number of parameters", entry.kind));
  }
  try {
    transform->SetFixedParameters(parameters_of(*entry.fixed_parameters));
    transform->SetParameters(parameters_of(entry.parameters));
  } catch (const itk::ExceptionObject&) {
    refuse_damaged(fmt::format("the parameters of its {} are invalid", entry.kind));
  }
  return transform;
}

Affine affine_of(const Transform& transform) {
  const auto map = [&](Double3 point) {
    const auto mapped = transform.TransformPoint(itk::Point<double, 3>(std::array{point.x, point.y, point.z}));
    return Double3{mapped[0], mapped[1], mapped[2]};
  };
  const Double3 offset = map({});
  return {{map({1, 0, 0}) - offset, map({0, 1, 0}) - offset, map({0, 0, 1}) - offset}, offset};
}

void check_extension(const fs::path& path) {
  if (has_extension(path, {".tfm", ".txt"})) return;
  throw UsageError(fmt::format("{}: transforms are written as text. End the name with .tfm or .txt.", path.string()));
}

}  // namespace

Affine read_transform(const fs::path& path) try {
  require_file(path);
  if (has_extension(path, {".h5", ".hdf5"})) refuse_transform("HDF5 transforms are not supported");
  std::vector<TransformEntry> entries = read_transform_entries(path);
  if (!entries.empty() && entries[0].kind.starts_with("CompositeTransform")) {
    entries.erase(entries.begin());
  } else if (entries.size() > 1) {
    refuse_transform("it holds several transforms that are not a composite");
  }
  if (entries.empty()) refuse_transform("it is damaged, or holds no transform");
  Affine result;
  // A composite applies its last transform first.
  for (const TransformEntry& entry : entries) result = result * affine_of(*transform_of(entry));
  if (!std::isnormal(result.linear.determinant()) || !std::isfinite(length(result.offset))) {
    refuse_transform("its transform cannot be inverted");
  }
  return result;
} catch (...) {
  rethrow_naming(path);
}

void check_transform_output(const fs::path& path) {
  check_extension(path);
  check_writable(path);
}

void write_transform(const fs::path& path, const Affine& moving_from_fixed) {
  check_extension(path);
  const Mat3<double> rows = moving_from_fixed.linear.transposed();
  std::string text = "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\nParameters:";
  for (const Double3& v : {rows.x, rows.y, rows.z, moving_from_fixed.offset}) {
    text += fmt::format(" {} {} {}", v.x, v.y, v.z);
  }
  write_text(path, text + "\nFixedParameters: 0 0 0\n");
}

}  // namespace volmatch::io
