#include "io/transform_file.h"

#include <fmt/format.h>
#include <itkMatlabTransformIO.h>
#include <itkTransform.h>
#include <itkTxtTransformIO.h>

#include <mutex>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/output_file.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_transform(const fs::path& path, std::string_view cause) {
  throw InputError(
      fmt::format("{}: {}. Give a linear 3D ITK transform, saved as .tfm, .txt or .mat.", path.string(), cause));
}

itk::TransformIOBase::TransformListType load_transforms(const fs::path& path) {
  // The readers register every kind of transform in one global factory.
  static std::mutex factory_mutex;
  const std::scoped_lock lock(factory_mutex);
  itk::TransformIOBase::Pointer reader;
  if (has_extension(path, {".mat"})) {
    reader = itk::MatlabTransformIO::New();
  } else {
    reader = itk::TxtTransformIO::New();
  }
  reader->SetFileName(path.string());
  try {
    reader->Read();
  } catch (const std::exception&) {
    refuse_transform(path, "it is damaged, or not an ITK transform file");
  }
  return reader->GetTransformList();
}

Affine affine_of(const itk::Transform<double, 3, 3>& transform) {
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

Affine read_transform(const fs::path& path) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing)) throw InputError(path.string() + ": there is no such file. Check the path.");
  if (has_extension(path, {".h5", ".hdf5"})) refuse_transform(path, "HDF5 transforms are not supported");
  auto transforms = load_transforms(path);
  if (!transforms.empty() && std::string_view(transforms.front()->GetNameOfClass()) == "CompositeTransform") {
    transforms.pop_front();
  } else if (transforms.size() > 1) {
    refuse_transform(path, "it holds several transforms that are not a composite");
  }
  if (transforms.empty()) refuse_transform(path, "it holds no transform");
  Affine result;
  for (const auto& entry : transforms) {
    const auto* transform = dynamic_cast<const itk::Transform<double, 3, 3>*>(entry.GetPointer());
    if (!transform || !transform->IsLinear()) refuse_transform(path, "it holds a " + entry->GetTransformTypeAsString());
    // A composite applies its last transform first.
    result = result * affine_of(*transform);
  }
  if (!std::isnormal(result.linear.determinant()) || !std::isfinite(length(result.offset))) {
    refuse_transform(path, "its transform cannot be inverted");
  }
  return result;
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
