#include "io/transform_file.h"

#include <itkTransform.h>
#include <itkTransformFactoryBase.h>

#include <mutex>

#include "io/file_names.h"
#include "io/output_file.h"
#include "io/read/refusal.h"
#include "io/read/transform_entries.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

using ItkTransform = itk::Transform<double, 3, 3>;

[[noreturn]] void refuse_transform(std::string_view cause) {
  refuse("{}. Give a field, a linear 3D transform of ITK, ANTs or elastix, or a composite of these.", cause);
}

[[noreturn]] void refuse_count(const TransformEntry& entry) {
  refuse_damaged(fmt::format("it is truncated or damaged: its {:.80} has the wrong number of parameters", entry.kind));
}

/// Null unless ITK knows `kind` as a 3D transform.
ItkTransform::Pointer create_transform(std::string kind) {
  if (const std::size_t at = kind.find("_float_"); at != kind.npos) kind.replace(at, 7, "_double_");
  // The base of all affine transforms has their parameters, but is not in the factory.
  if (kind == "MatrixOffsetTransformBase_double_3_3") kind = "AffineTransform_double_3_3";
  static std::mutex factory_mutex;
  const std::scoped_lock lock(factory_mutex);
  itk::TransformFactoryBase::RegisterDefaultTransforms();
  const itk::LightObject::Pointer object = itk::ObjectFactoryBase::CreateInstance(kind.c_str());
  // The factory keeps a reference for the caller to drop.
  if (object) object->UnRegister();
  return dynamic_cast<ItkTransform*>(object.GetPointer());
}

ItkTransform::ParametersType parameters_of(const std::vector<double>& values) {
  ItkTransform::ParametersType parameters(values.size());
  std::ranges::copy(values, parameters.begin());
  return parameters;
}

ItkTransform::Pointer transform_of(const TransformEntry& entry) {
  ItkTransform::Pointer transform = create_transform(entry.kind);
  if (!transform || !transform->IsLinear()) refuse_transform(fmt::format("it holds a {:.80}", entry.kind));
  // Older files give an Euler rotation its centre, but not its order of axes.
  const std::size_t least_fixed = std::min<std::size_t>(transform->GetFixedParameters().size(), 3);
  if (entry.parameters.size() != transform->GetNumberOfParameters() || !entry.fixed_parameters ||
      entry.fixed_parameters->size() < least_fixed) {
    refuse_count(entry);
  }
  try {
    transform->SetFixedParameters(parameters_of(*entry.fixed_parameters));
    transform->SetParameters(parameters_of(entry.parameters));
  } catch (const itk::ExceptionObject&) {
    refuse_damaged(fmt::format("the parameters of its {} are invalid", entry.kind));
  }
  return transform;
}

Affine affine_of(const ItkTransform& transform) {
  const auto map = [&](Double3 point) {
    const auto mapped = transform.TransformPoint(itk::Point<double, 3>(std::array{point.x, point.y, point.z}));
    return Double3{mapped[0], mapped[1], mapped[2]};
  };
  const Double3 offset = map({});
  return {{map({1, 0, 0}) - offset, map({0, 1, 0}) - offset, map({0, 0, 1}) - offset}, offset};
}

bool is_invertible(const Affine& map) {
  return std::isnormal(map.linear.determinant()) && std::isfinite(length(map.offset));
}

/// Its fixed parameters are the size, the origin, the spacing and the rows of the direction matrix.
Volume field_of(const TransformEntry& entry) {
  const std::vector<double> fixed = entry.fixed_parameters.value_or(std::vector<double>());
  if (fixed.size() != 18) refuse_count(entry);
  const auto triple = [&](int first) { return Double3{fixed[first], fixed[first + 1], fixed[first + 2]}; };
  const Double3 size = triple(0);
  if (!(least(size) >= 1 && greatest(size) <= kMaxAxisVoxels && std::isfinite(length(size))) ||
      std::ssize(entry.parameters) != 3 * count(size.as<int>())) {
    refuse_count(entry);
  }
  const Mat3<double> direction = Mat3<double>{triple(9), triple(12), triple(15)}.transposed();
  Volume field = Volume::field({size.as<int>(), {direction * Mat3<double>::diagonal(triple(6)), triple(3)}});
  std::ranges::copy(entry.parameters, field.as<float>().begin());
  if (!is_invertible(field.grid.physical_from_index)) refuse_damaged("the grid of its field is invalid");
  return field;
}

TransformPart part_of(const TransformEntry& entry) {
  // Variants that smooth it during a registration store it alike.
  if (entry.kind.find("DisplacementFieldTransform_") != std::string::npos && entry.kind.ends_with("_3_3"))
    return field_of(entry);
  const Affine linear = affine_of(*transform_of(entry));
  if (!is_invertible(linear)) refuse_transform("its transform cannot be inverted");
  return linear;
}

void check_extension(const fs::path& path) {
  if (names_transform_output(path)) return;
  throw UsageError(fmt::format("{}: transforms are written as text. End the name with .tfm or .txt.", path.string()));
}

}  // namespace

bool is_transform_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && !has_volume_extension(path);
}

bool names_transform_output(const fs::path& path) { return has_extension(path, {".tfm", ".txt"}); }

StoredTransform read_transform(const fs::path& path) try {
  require_file(path);
  auto [entries, unit] = read_transform_entries(path);
  if (!entries.empty() && entries[0].kind.starts_with("CompositeTransform")) {
    entries.erase(entries.begin());
  } else if (entries.size() > 1) {
    refuse_transform("it holds several transforms that are not a composite");
  }
  if (entries.empty()) refuse_transform("it is damaged, or holds no transform");
  StoredTransform stored{{}, unit_named(unit)};
  for (; !entries.empty(); entries.pop_back()) stored.parts.push_back(part_of(entries.back()));
  return stored;
} catch (...) {
  rethrow_naming(path);
}

void check_transform_output(const fs::path& path) {
  check_extension(path);
  check_writable(path);
}

void write_transform(const fs::path& path, const Affine& moving_from_fixed, LengthUnit unit) {
  check_extension(path);
  const Mat3<double> rows = moving_from_fixed.linear.transposed();
  std::string text = "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\nParameters:";
  for (const Double3& v : {rows.x, rows.y, rows.z, moving_from_fixed.offset}) {
    text += fmt::format(" {} {} {}", v.x, v.y, v.z);
  }
  text += "\nFixedParameters: 0 0 0\n";
  if (unit.is_physical() && unit.millimetres != 1) text += fmt::format("{} {}\n", kUnitComment, unit.name());
  write_text(path, text);
}

}  // namespace volmatch::io
