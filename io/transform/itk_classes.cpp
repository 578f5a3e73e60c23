#include "io/transform/itk_classes.h"

#include <itkBSplineTransform.h>
#include <itkTransformFactoryBase.h>

#include <mutex>

#include "core/fields/point_map.h"
#include "io/read/refusal.h"
#include "io/stated_grid.h"

namespace volmatch::io {
namespace {

using ItkTransform = itk::Transform<double, 3, 3>;

[[noreturn]] void refuse_transform(std::string_view cause) {
  refuse("{}. Give a field, a linear or B-spline 3D transform of ITK, ANTs or elastix, or a composite of these.",
         cause);
}

[[noreturn]] void refuse_parameter_count(const TransformEntry& entry) {
  refuse_damaged(fmt::format("it is truncated or damaged: its {:.80} has the wrong number of parameters", entry.kind));
}

/// Of the form NAME_double_3_3, which a B-spline follows with its order unless that is 3.
struct ClassName {
  /// Empty unless it is a 3D transform.
  std::string name;
  int spline_order = 3;

  explicit ClassName(const TransformEntry& entry) {
    const std::string stem = entry.kind.substr(0, entry.kind.find('_'));
    for (const char* precision : {"_double_3_3", "_float_3_3"}) {
      if (entry.kind == stem + precision) name = stem;
      for (const int order : {1, 2}) {
        if (stem == "BSplineTransform" && entry.kind == fmt::format("{}{}_{}", stem, precision, order))
          name = stem, spline_order = order;
      }
    }
  }

  bool is_one_of(std::initializer_list<std::string_view> names) const { return std::ranges::count(names, name) > 0; }
  /// 3D Slicer stores the inverse of a deformation as the deformation itself, under such a name.
  bool is_inverted() const {
    return is_one_of(
        {"InverseDisplacementFieldTransform", "InverseBSplineTransform", "InverseBSplineDeformableTransform"});
  }
  /// The variants that smooth a field during a registration store it alike.
  bool is_field() const {
    return is_one_of({"DisplacementFieldTransform", "GaussianSmoothingOnUpdateDisplacementFieldTransform",
                      "BSplineSmoothingOnUpdateDisplacementFieldTransform", "InverseDisplacementFieldTransform"});
  }
  /// ITK 3's class, which a file may follow with a linear transform that it is added to.
  bool takes_bulk() const { return is_one_of({"BSplineDeformableTransform", "InverseBSplineDeformableTransform"}); }
  bool is_spline() const { return takes_bulk() || is_one_of({"BSplineTransform", "InverseBSplineTransform"}); }
};

/// Null unless ITK knows it.
ItkTransform::Pointer create_transform(const std::string& name) {
  const std::string kind = name + "_double_3_3";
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

void set_parameters(ItkTransform& transform, const TransformEntry& entry) try {
  transform.SetFixedParameters(parameters_of(*entry.fixed_parameters));
  transform.SetParametersByValue(parameters_of(entry.parameters));
} catch (const itk::ExceptionObject&) {
  refuse_damaged(fmt::format("the parameters of its {} are invalid", entry.kind));
}

Double3 mapped_by(const ItkTransform& transform, Double3 point) {
  const auto mapped = transform.TransformPoint(itk::Point<double, 3>(std::array{point.x, point.y, point.z}));
  return {mapped[0], mapped[1], mapped[2]};
}

Affine affine_of(TransformEntry entry) {
  // The first is not in the factory. The second has three further parameters in some versions, and uses none of them.
  const bool is_affine =
      ClassName(entry).is_one_of({"MatrixOffsetTransformBase", "FixedCenterOfRotationAffineTransform"});
  if (is_affine && entry.parameters.size() == 15) entry.parameters.resize(12);
  const ItkTransform::Pointer transform = create_transform(is_affine ? "AffineTransform" : ClassName(entry).name);
  if (!transform || !transform->IsLinear() || ClassName(entry).name == "CompositeTransform")
    refuse_transform(fmt::format("it holds a {:.80}", entry.kind));
  // Older files give an Euler rotation its centre, but not its order of axes.
  const std::size_t least_fixed = std::min<std::size_t>(transform->GetFixedParameters().size(), 3);
  if (entry.parameters.size() != transform->GetNumberOfParameters() || !entry.fixed_parameters ||
      entry.fixed_parameters->size() < least_fixed) {
    refuse_parameter_count(entry);
  }
  set_parameters(*transform, entry);
  // In ITK 5.2, a VersorTransform takes its centre into account only when that is set after the rotation.
  transform->SetFixedParameters(ItkTransform::FixedParametersType(transform->GetFixedParameters()));
  Affine map{{}, mapped_by(*transform, {})};
  for (int axis = 0; axis < 3; ++axis) map.linear[axis] = mapped_by(*transform, Double3::unit(axis)) - map.offset;
  if (!is_invertible(map)) refuse_transform("its transform cannot be inverted");
  return map;
}

/// Of a field's vectors, or of a B-spline's control points.
Grid nodes_of(const TransformEntry& entry) {
  const std::optional<Grid> grid = grid_of_parameters(entry.fixed_parameters.value_or(std::vector<double>()));
  if (!grid || std::ssize(entry.parameters) != 3 * grid->voxels()) refuse_parameter_count(entry);
  if (!geometry_fault(*grid).empty()) refuse_damaged(fmt::format("the grid of its {} is invalid", entry.kind));
  return *grid;
}

Volume field_of(const TransformEntry& entry) {
  Volume field = Volume::field(nodes_of(entry));
  std::ranges::copy(entry.parameters, field.as<float>().begin());
  return field;
}

void require_finite_parameters(const TransformEntry& entry) {
  if (std::ranges::all_of(entry.parameters, [](double value) { return std::isfinite(float(value)); })) return;
  refuse_damaged(fmt::format("a parameter of its {} is NaN or infinite", entry.kind));
}

template <unsigned Order>
ItkTransform::Pointer create_spline(const TransformEntry& entry) {
  const auto spline = itk::BSplineTransform<double, 3, Order>::New();
  set_parameters(*spline, entry);
  // ITK's inverse of some damaged directions is NaN, and it would then read outside its coefficients.
  itk::ContinuousIndex<double, 3> index;
  std::ignore = spline->GetCoefficientImages()[0]->TransformPhysicalPointToContinuousIndex(
      itk::Point<double, 3>(std::array{1.0, 1.0, 1.0}), index);
  if (!std::isfinite(index[0] + index[1] + index[2]))
    refuse_damaged(fmt::format("the grid of its {} is invalid", entry.kind));
  return spline.GetPointer();
}

/// The spline's displacement is added to `bulk`, and is zero where a point lacks some of its control points.
Formula spline_of(const TransformEntry& entry, const Affine& bulk) {
  const int order = ClassName(entry).spline_order;
  Grid domain = nodes_of(entry);
  if (least(domain.size) <= order) refuse_parameter_count(entry);
  require_finite_parameters(entry);
  domain.size = domain.size - order;
  domain.physical_from_index.offset = domain.physical_from_index(Double3::all(order / 2.0));
  const ItkTransform::Pointer spline = (order == 1   ? create_spline<1>
                                        : order == 2 ? create_spline<2>
                                                     : create_spline<3>)(entry);
  const auto map = [=](Double3 point) {
    return std::isfinite(float(length(point))) ? bulk(point) + (mapped_by(*spline, point) - point) : point;
  };
  const Formula formula = formula_of(map, domain);
  return ClassName(entry).is_inverted() ? formula.inverse() : formula;
}

void append_part_of(const TransformEntry& entry, StoredTransform& stored) {
  const ClassName kind(entry);
  if (kind.is_spline()) {
    stored.parts.emplace_back(spline_of(entry, {}));
  } else if (!kind.is_field()) {
    stored.parts.emplace_back(affine_of(entry));
  } else if (!kind.is_inverted()) {
    stored.parts.emplace_back(field_of(entry));
  } else {
    if (stored.parts.empty()) stored.grid = nodes_of(entry);
    require_finite_parameters(entry);
    stored.parts.emplace_back(inverse_formula_of(field_of(entry)));
  }
}

}  // namespace

StoredTransform transform_of_entries(const std::vector<TransformEntry>& entries) {
  StoredTransform stored;
  if (entries.size() == 2 && ClassName(entries[0]).takes_bulk()) {
    stored.parts.emplace_back(spline_of(entries[0], affine_of(entries[1])));
    return stored;
  }
  const bool is_composite = !entries.empty() && entries[0].kind.starts_with("CompositeTransform_");
  if (!is_composite && entries.size() > 1) refuse_transform("it holds several transforms that are not a composite");
  for (auto entry = entries.rbegin(); entry != entries.rend() - int(is_composite); ++entry)
    append_part_of(*entry, stored);
  if (stored.parts.empty()) refuse_transform("it is damaged, or holds no transform");
  return stored;
}

}  // namespace volmatch::io
