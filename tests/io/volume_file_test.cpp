#include <nifti1.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <random>

#include "core/errors.h"
#include "core/fields/difference.h"
#include "io/read_volume.h"
#include "io/write_volume.h"
#include "tests/io/scratch_folder.h"

namespace volmatch::io {
namespace {

using VolumeFile = ScratchFolder;
using testing::ElementsAre;

constexpr const char* kNames[] = {"v.nrrd", "v.nii", "v.nii.gz", "v.mha", "v.vti", "V.NII.GZ"};
const ReadOptions kAnything{.content = Content::kEither};
const ReadOptions kField{.content = Content::kField};

/// Oblique, anisotropic and left-handed.
Grid oblique_grid(Int3 size, LengthUnit unit = {}) {
  const Mat3<double> turn = Mat3<double>{{2, 2, -1}, {-1, 2, 2}, {2, -1, 2}} * (1.0 / 3);
  return {size, {turn * Mat3<double>::diagonal({0.7, 1.1, -2.5}), {-31.5, 12.25, 140}}, unit};
}

Volume random_bits(const Grid& grid, PixelType type, int components = 1) {
  Volume volume(grid, type, components);
  std::mt19937 random(1);
  for (std::byte& byte : volume.as<std::byte>()) byte = std::byte(random() % 100);
  return volume;
}

void expect_same(const Volume& read, const Volume& written) {
  EXPECT_TRUE(read.grid.coincides_with(written.grid));
  EXPECT_DOUBLE_EQ(read.grid.unit.millimetres, written.grid.unit.millimetres);
  EXPECT_EQ(read.type, written.type);
  EXPECT_EQ(read.components, written.components);
  EXPECT_TRUE(std::ranges::equal(read.as<std::byte>(), written.as<std::byte>()));
}

void expect_round_trips(const std::filesystem::path& folder, const Volume& volume) {
  for (const char* name : kNames) {
    for (const bool compress : {false, true}) {
      SCOPED_TRACE(testing::Message() << name << ' ' << name_of(volume.type) << " compress " << compress);
      write_volume(folder / name, volume, {compress});
      expect_same(read_volume(folder / name, kAnything), volume);
    }
  }
}

std::string bytes_of(const std::vector<double>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

std::string with_intent(std::string nifti, short intent) {
  std::memcpy(&nifti[offsetof(nifti_1_header, intent_code)], &intent, sizeof(intent));
  return nifti;
}

TEST_F(VolumeFile, KeepsEveryScalarType) {
  for (int type = 0; type <= int(PixelType::kFloat64); ++type) {
    expect_round_trips(folder, random_bits(oblique_grid({7, 5, 3}), PixelType(type)));
  }
}

TEST_F(VolumeFile, KeepsThinVolumes) {
  for (const Int3 size : {Int3{1, 1, 1}, Int3{9, 4, 1}, Int3{3, 1, 2}}) {
    expect_round_trips(folder, random_bits(oblique_grid(size), PixelType::kInt16));
    expect_round_trips(folder, random_bits(oblique_grid(size), PixelType::kFloat32, 3));
  }
}

TEST_F(VolumeFile, KeepsFieldsAndTensorsOfManyPieces) {
  for (const int components : {3, 9}) {
    expect_round_trips(folder, random_bits(oblique_grid({83, 71, 47}), PixelType::kFloat32, components));
  }
}

TEST_F(VolumeFile, WritesASymmetricTensorInFull) {
  const Volume tensor = random_bits(oblique_grid({53, 41, 17}), PixelType::kFloat32, 6);
  for (const char* name : kNames) {
    write_volume(folder / name, tensor);
    expect_same(read_volume(folder / name, kAnything), full_tensor(tensor));
  }
}

TEST_F(VolumeFile, EscapesNamesInXml) {
  const Volume volume = random_bits({{3, 2, 2}}, PixelType::kUint8, 2);
  write_volume(folder / "v.vti", volume, {.quantity = {"<AppendedData>_\"&", {"</VTKFile>", "_"}}});
  expect_same(read_volume(folder / "v.vti", kAnything), volume);
}

TEST_F(VolumeFile, KeepsTheUnitAndItsNumbers) {
  for (const double millimetres : {0.0, 1e-7, 1e-6, 1e-3, 10.0, 25.4, 1e3}) {
    expect_round_trips(folder, random_bits(oblique_grid({4, 3, 2}, {millimetres}), PixelType::kFloat32, 3));
  }
}

TEST_F(VolumeFile, KeepsShearOrRefusesTheFormat) {
  Volume volume = random_bits(oblique_grid({20, 20, 20}), PixelType::kUint8);
  Mat3<double>& axes = volume.grid.physical_from_index.linear;
  axes.z += axes.y * 1e-3;
  expect_round_trips(folder, volume);
  axes.z += axes.y * 0.4;
  for (const char* name : {"v.nrrd", "v.mha", "v.vti"}) {
    write_volume(folder / name, volume);
    expect_same(read_volume(folder / name), volume);
  }
  EXPECT_THAT([&] { check_volume_output(folder / "v.nii", volume.grid); }, fails_saying<OutputError>("sheared"));
  EXPECT_THAT([&] { write_volume(folder / "v.nii.gz", volume); }, fails_saying<OutputError>("sheared"));
}

TEST_F(VolumeFile, RefusesOutputsThatItCannotWrite) {
  EXPECT_THAT([&] { check_volume_output(folder / "v.nii", {{40000, 1, 1}}); }, fails_saying<OutputError>("32767"));
  for (const char* name : {"v.tif", "v.mhd", "v.nhdr", "v"}) {
    EXPECT_THAT([&] { check_volume_output(folder / name, {{2, 2, 2}}); }, fails_saying<UsageError>(".nrrd"));
  }
  EXPECT_EQ(file_count(), 0);
}

TEST_F(VolumeFile, ReadsANiftiMatrixFromItsLowerTriangle) {
  Series triangle{{.channels = 6}};
  for (const float entry : {11, 12, 22, 13, 23, 33})
    triangle.volumes.emplace_back(Grid{{1, 1, 1}}, PixelType::kFloat32).as<float>()[0] = entry;
  write_series(folder / "t.nii", triangle);
  const Volume read = read_volume(put("t.nii", with_intent(contents("t.nii"), NIFTI_INTENT_SYMMATRIX)), kAnything);
  EXPECT_TRUE(std::ranges::equal(read.as<float>(), std::array{11, 12, 13, 22, 23, 33}));
}

TEST_F(VolumeFile, TurnsNrrdVectorsIntoLps) {
  const auto first_vector = [&](const std::string& entries, const std::vector<double>& values) {
    const std::string header = "NRRD0005\ntype: double\ndimension: 4\nendian: little\nencoding: raw\n" + entries;
    const Volume field = read_volume(put("f.nrrd", header + "\n" + bytes_of(values)), kField);
    return std::vector(field.as<float>().begin(), field.as<float>().begin() + 3);
  };
  const std::string axes = "(1,0,0) (0,1,0) (0,0,1)";
  const std::string interleaved =
      "sizes: 3 2 1 1\nspace directions: none " + axes + "\nkinds: vector domain domain domain\n";
  const std::vector<double> values = {1, 2, 3, 4, 5, 6};
  EXPECT_THAT(first_vector("space: LPS\n" + interleaved, values), ElementsAre(1, 2, 3));
  EXPECT_THAT(first_vector("space: RAS\n" + interleaved, values), ElementsAre(-1, -2, 3));
  EXPECT_THAT(first_vector("space: LAS\n" + interleaved, values), ElementsAre(1, -2, 3));
  EXPECT_THAT(first_vector("space: RAS\n" + interleaved + "measurement frame: (0,1,0) (0,0,1) (1,0,0)\n", values),
              ElementsAre(-3, -1, 2));
  const std::string planar = "sizes: 2 1 1 3\nspace directions: " + axes + " none\nkinds: domain domain domain ";
  EXPECT_THAT(first_vector("space: LPS\n" + planar + "vector\n", values), ElementsAre(1, 3, 5));
  EXPECT_THAT([&] { first_vector("space: LPS\n" + planar + "list\n", values); }, fails_saying<InputError>("4D series"));
}

TEST_F(VolumeFile, TakesNiftiVectorsByTheirIntent) {
  Volume field({{1, 1, 1}}, PixelType::kFloat64, 3);
  std::ranges::copy(std::array{1, 2, 3}, field.as<double>().begin());
  write_volume(folder / "f.nii", field);
  EXPECT_THAT(read_volume(folder / "f.nii", kField).as<Float3>()[0], (Float3{1, 2, 3}));

  std::string bytes = with_intent(contents("f.nii"), NIFTI_INTENT_DISPVECT);
  EXPECT_THAT(read_volume(put("f.nii", bytes), kField).as<Float3>()[0], (Float3{-1, -2, 3}));
  bytes.replace(offsetof(nifti_1_header, intent_name), 10, "NREG_TRANS");
  EXPECT_THAT([&] { read_header(put("f.nii", bytes), kField); }, fails_saying<InputError>("NiftyReg"));
}

TEST_F(VolumeFile, TellsFieldsFromImages) {
  for (const char* name : kNames) {
    write_volume(folder / name, random_bits({{3, 3, 3}}, PixelType::kFloat32));
    EXPECT_THAT([&] { read_volume(folder / name, kField); }, fails_saying<InputError>("not a displacement field"));
    write_volume(folder / name, random_bits({{3, 3, 3}}, PixelType::kFloat32, 3));
    EXPECT_THAT([&] { read_volume(folder / name); }, fails_saying<InputError>("field, not an image"));
    write_volume(folder / name, random_bits({{3, 3, 3}}, PixelType::kFloat32, 6));
    EXPECT_THAT([&] { read_volume(folder / name, kField); }, fails_saying<InputError>("9 components"));
  }
}

TEST_F(VolumeFile, SpacingOptionKeepsThePoseAndLeavesFieldsAlone) {
  const Grid microns = oblique_grid({3, 3, 3}, {1e-3});
  write_volume(folder / "v.nrrd", random_bits(microns, PixelType::kUint8));
  const VolumeHeader header = read_header(folder / "v.nrrd", {.spacing = microns.spacing() * 2});
  const auto& [axes, origin] = microns.physical_from_index;
  EXPECT_TRUE(header.grid.coincides_with({microns.size, {axes * 2, origin / 1000}}));
  EXPECT_EQ(header.grid.unit.name(), "mm");
  EXPECT_THAT(header.notes,
              ElementsAre(testing::Property(&Message::text, testing::HasSubstr("spacing setting replaces"))));

  write_volume(folder / "f.nrrd", random_bits(microns, PixelType::kFloat32, 3));
  EXPECT_TRUE(read_header(folder / "f.nrrd", {Content::kField, Double3{9, 9, 9}}).grid.coincides_with(microns));
}

TEST_F(VolumeFile, RefusesAFileCutAnywhere) {
  const Volume volume = random_bits(oblique_grid({4, 3, 2}), PixelType::kInt16);
  for (const std::string name : {"v.nrrd", "v.nii", "v.nii.gz", "v.mha", "v.vti"}) {
    for (const bool compress : {false, true}) {
      write_volume(folder / name, volume, {compress});
      const std::string whole = contents(name);
      for (std::size_t size = 0; size < whole.size(); ++size) {
        EXPECT_THROW(read_volume(put(name, whole.substr(0, size))), InputError) << name << " cut to " << size;
      }
    }
  }
}

TEST_F(VolumeFile, ServesSeveralThreads) {
  const Volume volume = random_bits(oblique_grid({16, 16, 16}), PixelType::kUint16);
  const auto broken = put("broken.nrrd", "NRRD0004\ntype: none\n\n");
  const auto work = [&](const std::string& name) {
    std::filesystem::create_directory(folder / name);
    for (int round = 0; round < 10; ++round) {
      expect_round_trips(folder / name, volume);
      EXPECT_THAT([&] { read_header(broken); }, fails_saying<InputError>("\"none\""));
    }
  };
  auto other = std::async(std::launch::async, work, "other");
  work("own");
  other.get();
}

}  // namespace
}  // namespace volmatch::io
