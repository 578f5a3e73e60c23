// The meaning of each parameter follows elastix's ReadFromFile methods.
#include "io/transform/elastix.h"

#include <algorithm>

#include "io/file_names.h"
#include "io/read/refusal.h"
#include "io/stated_grid.h"
#include "io/transform/elastix_parameters.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestChain = 64;

[[noreturn]] void refuse_for_transformix(std::string_view cause) {
  refuse("{}. Give the field that 'transformix -def all -tp FILE -out DIR' writes.", cause);
}

/// As ITK's fixed parameters, or empty if some are missing. `prefix` is "Grid" for a B-spline's control points, and
/// empty for the fixed volume. Unlike ITK, elastix lists directions by columns, and may count from another index than
/// 0.
std::vector<double> grid_parameters(const ElastixParameters& file, const std::string& prefix) {
  const std::vector<double> size = file.numbers(prefix + "Size"), origin = file.numbers(prefix + "Origin"),
                            spacing = file.numbers(prefix + "Spacing"), first = file.numbers(prefix + "Index", "0 0 0");
  // Only files from before elastix had directions lack them.
  const std::vector<double> columns =
      file.numbers(prefix + "Direction", file.has("Direction") ? "" : "1 0 0 0 1 0 0 0 1");
  if (size.size() != 3 || origin.size() != 3 || spacing.size() != 3 || first.size() != 3 || columns.size() != 9)
    return {};
  std::vector<double> parameters(18);
  for (int row = 0; row < 3; ++row) {
    parameters[row] = size[row], parameters[3 + row] = origin[row], parameters[6 + row] = spacing[row];
    for (int column = 0; column < 3; ++column) {
      parameters[9 + 3 * row + column] = columns[3 * column + row];
      parameters[3 + row] += columns[3 * column + row] * spacing[column] * first[column];
    }
  }
  return parameters;
}

std::string itk_class_of(const ElastixParameters& file) {
  const std::map<std::string, std::string> itk_names{
      {"TranslationTransform", "TranslationTransform"}, {"EulerTransform", "Euler3DTransform"},
      {"SimilarityTransform", "Similarity3DTransform"}, {"AffineTransform", "AffineTransform"},
      {"BSplineTransform", "BSplineTransform"},         {"RecursiveBSplineTransform", "BSplineTransform"}};
  const auto known = itk_names.find(file.text("Transform"));
  if (known == itk_names.end())
    refuse_for_transformix(fmt::format("it holds elastix's {:.80}", file.text("Transform")));
  const std::string order = known->second == "BSplineTransform" ? file.text("BSplineTransformSplineOrder", "3") : "3";
  return known->second + "_double_3_3" + (order == "3" ? "" : "_" + order);
}

TransformEntry entry_of(const ElastixParameters& file) {
  if (file.text("Transform").empty())
    refuse("it names no transform. Give the TransformParameters file that elastix wrote.");
  if (file.text("Transform") == "File")
    refuse("it only points to {:.200}. Give that file instead.", file.text("TransformFileName"));
  if (!file.has("NumberOfParameters") && !file.has("ITKTransformParameters")) {
    refuse("it holds elastix's settings, not its result. Give the TransformParameters file that elastix wrote.");
  }
  if (file.text("FixedImageDimension", "3") != "3") refuse("its transform is not for 3D volumes.");
  TransformEntry entry{itk_class_of(file)};
  if (file.text("UseDirectionCosines") == "false") {
    refuse("elastix ignored the volumes' directions for it. Register again with (UseDirectionCosines \"true\").");
  }
  if (file.text("UseCyclicTransform") == "true") refuse_for_transformix("its B-spline is cyclic");
  if (file.text("UseBinaryFormatForTransformationParameters") == "true")
    refuse_for_transformix("its parameters are in a binary file");
  if (file.has("ITKTransformParameters"))
    return {entry.kind, file.numbers("ITKTransformParameters"), file.numbers("ITKTransformFixedParameters")};
  entry.parameters = file.numbers("TransformParameters");
  entry.fixed_parameters =
      entry.kind.starts_with("BSpline") ? grid_parameters(file, "Grid") : file.numbers("CenterOfRotationPoint");
  if (entry.kind.starts_with("Euler") && entry.fixed_parameters->size() == 3)
    entry.fixed_parameters->push_back(file.text("ComputeZYX") == "true" ? 1 : 0);
  return entry;
}

/// Empty if there is none. elastix writes the name as it was given, perhaps on Windows, and the results may have moved.
fs::path initial_file(const fs::path& path, const ElastixParameters& file) {
  const std::string stated = file.text("InitialTransformParameterFileName",
                                       file.text("InitialTransformParametersFileName", "NoInitialTransform"));
  if (stated == "NoInitialTransform") return {};
  if (file.text("HowToCombineTransforms", "Compose") != "Compose")
    refuse_for_transformix("it is added to its initial transform");
  const fs::path name = with_forward_slashes(stated);
  for (const fs::path& place : {path.parent_path() / name, name, path.parent_path() / name.filename()}) {
    if (fs::is_regular_file(place) && !fs::equivalent(place, path)) return place;
  }
  refuse("its initial transform {:.200} is not there. Put that file beside it.", stated);
}

void for_each_in_chain(fs::path path, const std::function<void(const fs::path&, const ElastixParameters&)>& visit) {
  for (std::size_t length = 0; !path.empty(); ++length) {
    if (length == kLongestChain) refuse("its initial transforms name each other in a circle.");
    const ElastixParameters file(path);
    visit(path, file);
    path = initial_file(path, file);
  }
}

}  // namespace

bool looks_like_elastix(const fs::path& path, std::string_view head) {
  while (!head.empty()) {
    const std::string_view line = take_line(head);
    if (line.starts_with("(Transform ") || line.starts_with("(Transform\t")) return true;
  }
  return has_extension(path, {".toml"});
}

TransformEntries elastix_entries(const fs::path& path) {
  TransformEntries chain{{{"CompositeTransform_double_3_3"}}};
  std::optional<Grid> fixed;
  for_each_in_chain(path, [&](const fs::path& name, const ElastixParameters& file) {
    if (name == path) fixed = grid_of_parameters(grid_parameters(file, ""));
    chain.entries.push_back(entry_of(file));
  });
  if (fixed && geometry_fault(*fixed).empty()) chain.grid = fixed;
  return chain;
}

std::vector<fs::path> elastix_files(const fs::path& path) {
  std::vector<fs::path> files;
  for_each_in_chain(path, [&](const fs::path& name, const ElastixParameters& /*file*/) { files.push_back(name); });
  return files;
}

}  // namespace volmatch::io
