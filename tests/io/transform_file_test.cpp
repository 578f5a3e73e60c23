#include "io/transform_file.h"

#include "core/errors.h"
#include "tests/io/scratch_folder.h"

namespace volmatch::io {
namespace {

using TransformFile = ScratchFolder;

const std::string kStart = "#Insight Transform File V1.0\n";

std::string entry(const std::string& kind, const std::string& parameters, const std::string& fixed) {
  return "#Transform\nTransform: " + kind + "\nParameters: " + parameters + "\nFixedParameters: " + fixed + "\n";
}

/// A column vector in a MATLAB 4 file, as ANTs writes them.
std::string matlab_vector(const std::string& name, const std::vector<double>& values) {
  const std::int32_t header[] = {0, std::int32_t(values.size()), 1, 0, std::int32_t(name.size() + 1)};
  return std::string(reinterpret_cast<const char*>(header), sizeof(header)) + name + '\0' +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
}

void expect_maps(const StoredTransform& stored, Double3 from, Double3 to) {
  for (const TransformPart& part : stored.parts) from = std::get<Affine>(part)(from);
  EXPECT_LT(length(from - to), 1e-9);
}

TEST_F(TransformFile, ReadsBackWhatItWrote) {
  const Affine written{{{1.1, 0.2, -0.3}, {0.05, 0.9, 1.0 / 3}, {0, -0.4, 1.2}}, {10, -20.5, 3e-7}};
  write_transform(folder / "t.tfm", written);
  for (const Double3 point : {Double3{}, Double3{100, 0, 0}, Double3{0, 100, 0}, Double3{0, 0, 100}}) {
    expect_maps(read_transform(folder / "t.tfm"), point, written(point));
  }
}

TEST_F(TransformFile, TurnsAboutTheStatedCentre) {
  for (const char* kind : {"Euler3DTransform_double_3_3", "Euler3DTransform_float_3_3"}) {
    const std::string quarter_turn = entry(kind, "0 0 1.5707963267948966 0 0 5", "10 0 0 0");
    expect_maps(read_transform(put("t.txt", kStart + quarter_turn)), {11, 0, 0}, {10, 1, 5});
  }
}

TEST_F(TransformFile, TakesTheBaseOfAffineTransformsAsOne) {
  const std::string text = kStart + entry("MatrixOffsetTransformBase_double_3_3", "2 0 0 0 1 0 0 0 1 +1 2 3", "10 0 0");
  expect_maps(read_transform(put("t.tfm", text)), {11, 0, 0}, {13, 2, 3});
}

TEST_F(TransformFile, AppliesACompositeLastFirst) {
  const std::string text = kStart + "#Transform 0\nTransform: CompositeTransform_double_3_3\n" +
                           entry("ScaleTransform_double_3_3", "2 2 2", "0 0 0") +
                           entry("TranslationTransform_double_3_3", "1 0 0", "");
  expect_maps(read_transform(put("t.tfm", text)), {0, 1, 0}, {2, 2, 0});
}

TEST_F(TransformFile, ReadsMatlabFiles) {
  const std::string bytes = matlab_vector("AffineTransform_double_3_3", {1, 2, 0, 0, 1, 0, 0, 0, 1, 7, 8, 9}) +
                            matlab_vector("fixed", {0, 0, 0});
  expect_maps(read_transform(put("t.mat", bytes)), {0, 1, 0}, {9, 9, 9});
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(read_transform(put("t.mat", bytes.substr(0, size))), InputError) << size;
  }
  EXPECT_THROW(read_transform(put("fsl.mat", "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n")), InputError);
}

TEST_F(TransformFile, RefusesWhatIsNoLinear3dTransform) {
  const std::string affine = "AffineTransform_double_3_3";
  const std::pair<std::string, std::string> cases[] = {
      {"", "empty"},
      {"1 0 0\n", "holds no transform"},
      {"1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", "bare matrix"},
      {"# AFNI\n1 0 0 0 0 1 0 0 0 0 1 0\n", "bare matrix"},
      {kStart + entry("DisplacementFieldTransform_double_3_3", "1 2 3", "2 1 1 0 0 0 1 1 1 1 0 0 0 1 0 0 0 1"),
       "damaged"},
      {kStart + entry("DisplacementFieldTransform_double_3_3", "1 2 3", "1 1 1 0 0 0 1 1 0 1 0 0 0 1 0 0 0 1"), "grid"},
      {kStart + entry("AffineTransform_double_2_2", "1 0 0 1 0 0", "0 0"), "AffineTransform_double_2_2"},
      {kStart + entry(affine, "1 0 0 0 1 0 0 0 0 0 0 0", "0 0 0"), "cannot be inverted"},
      {kStart + entry(affine, "1 0 0 0 1", "0 0 0"), "damaged"},
      {kStart + entry(affine, "1 0 0 0 1 0 0 0 1 5 5 5", "0"), "damaged"},
      {kStart + entry("Euler3DTransform_double_3_3", "0 0", "0 0 0 0"), "damaged"},
      {kStart + "Transform: " + affine + "\nParameters: 1 0 0 0 1 0 0 0 1 5 5 5\n", "damaged"},
      {kStart + "Transform: " + affine + "\n", "damaged"},
  };
  for (const auto& [text, cause] : cases) {
    const auto path = put("t.tfm", text);
    EXPECT_THAT([&] { read_transform(path); }, fails_saying<InputError>(cause)) << text;
  }
  EXPECT_THAT([&] { read_transform(folder / "absent.tfm"); }, fails_saying<InputError>("no such file"));
  EXPECT_THAT([&] { check_transform_output(folder / "t.h5"); }, fails_saying<UsageError>(".tfm"));
}

}  // namespace
}  // namespace volmatch::io
