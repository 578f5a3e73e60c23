#include "io/read/transform_elastix.h"

#include <map>
#include <sstream>

#include "io/read/byte_source.h"
#include "io/read/refusal.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
constexpr std::size_t kLongestChain = 64;

/// Lines of the form (Name value ...). The values lose their outer quotation marks.
class Parameters {
 public:
  explicit Parameters(const std::string& text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      const std::size_t open = line.find_first_not_of(" \t");
      if (open == line.npos || line[open] != '(') continue;
      const std::size_t gap = line.find_first_of(" \t", open), first = line.find_first_not_of(" \t", gap);
      const bool is_quoted = first != line.npos && line[first] == '"';
      const std::size_t start = first + int(is_quoted), end = line.find(is_quoted ? '"' : ')', start);
      if (end != line.npos) values_[line.substr(open + 1, gap - open - 1)] = line.substr(start, end - start);
    }
  }

  std::string operator()(const std::string& name, const std::string& otherwise = "") const {
    return values_.contains(name) ? values_.at(name) : otherwise;
  }

 private:
  std::map<std::string, std::string> values_;
};

TransformEntry entry_of(const Parameters& value_of) {
  const std::map<std::string, std::string> itk_names{{"TranslationTransform", "TranslationTransform"},
                                                     {"EulerTransform", "Euler3DTransform"},
                                                     {"SimilarityTransform", "Similarity3DTransform"},
                                                     {"AffineTransform", "AffineTransform"}};
  const std::string kind = value_of("Transform");
  if (value_of("NumberOfParameters").empty()) {
    refuse("it holds elastix's settings, not its result. Give the TransformParameters file that elastix wrote.");
  }
  if (value_of("FixedImageDimension", "3") != "3") refuse("its transform is not for 3D volumes.");
  if (!itk_names.contains(kind)) {
    refuse("it holds elastix's {:.80}. Give the field that 'transformix -def all -tp FILE -out DIR' writes.", kind);
  }
  if (value_of("UseDirectionCosines") == "false") {
    refuse("elastix ignored the volumes' directions for it. Register again with (UseDirectionCosines \"true\").");
  }
  TransformEntry entry{itk_names.at(kind) + "_double_3_3", leading_numbers(value_of("TransformParameters")),
                       leading_numbers(value_of("CenterOfRotationPoint"))};
  if (kind == "EulerTransform" && entry.fixed_parameters->size() == 3)
    entry.fixed_parameters->push_back(value_of("ComputeZYX") == "true" ? 1 : 0);
  return entry;
}

/// Empty if there is none. elastix writes the name as it was given, and the results may have moved since.
fs::path initial_file(const fs::path& path, const Parameters& value_of) {
  const fs::path name = value_of("InitialTransformParameterFileName",
                                 value_of("InitialTransformParametersFileName", "NoInitialTransform"));
  if (name == "NoInitialTransform") return {};
  if (value_of("HowToCombineTransforms", "Compose") != "Compose") {
    refuse(
        "it is added to its initial transform. Give the field that 'transformix -def all -tp FILE -out DIR' writes.");
  }
  for (const fs::path& file : {path.parent_path() / name, name, path.parent_path() / name.filename()}) {
    if (fs::is_regular_file(file) && !fs::equivalent(file, path)) return file;
  }
  refuse("its initial transform {:.200} is not there. Put that file beside it.", name.string());
}

}  // namespace

bool looks_like_elastix(std::string_view text) { return !Parameters(std::string(text))("Transform").empty(); }

std::vector<TransformEntry> elastix_entries(const fs::path& path) {
  std::vector<TransformEntry> entries{{"CompositeTransform_double_3_3"}};
  for (fs::path file = path; !file.empty();) {
    if (entries.size() > kLongestChain) refuse("its initial transforms name each other in a circle.");
    const Parameters parameters(first_bytes(file, kMaxBytes));
    entries.push_back(entry_of(parameters));
    file = initial_file(file, parameters);
  }
  return entries;
}

}  // namespace volmatch::io
