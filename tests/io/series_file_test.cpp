#include <algorithm>
#include <random>

#include "core/errors.h"
#include "io/read_volume.h"
#include "io/write_volume.h"
#include "tests/io/scratch_folder.h"

namespace volmatch::io {
namespace {

using SeriesFile = ScratchFolder;

const Grid kUpright{{7, 5, 3}, {Mat3<double>::diagonal({0.7, 1.1, 2.5})}, {1e-3}};

Series random_series(SeriesShape shape, PixelType type, const Grid& grid = kUpright) {
  Series series{shape};
  std::mt19937 random(1);
  for (int index = 0; index < shape.volumes(); ++index) {
    for (std::byte& byte : series.volumes.emplace_back(grid, type).as<std::byte>()) byte = std::byte(random() % 200);
  }
  return series;
}

bool are_same(const Volume& a, const Volume& b) {
  return a.grid.coincides_with(b.grid) && a.grid.unit.name() == b.grid.unit.name() && a.type == b.type &&
         std::ranges::equal(a.as<std::byte>(), b.as<std::byte>());
}

void expect_round_trip(const std::filesystem::path& path, const Series& series, bool compress) {
  const auto& [frames, channels, seconds] = series.shape;
  SCOPED_TRACE(testing::Message() << path << ' ' << frames << " x " << channels << " compress " << compress);
  write_series(path, series, {compress});
  const Series read = read_series(path);
  EXPECT_EQ(read.shape.frames, frames);
  EXPECT_EQ(read.shape.channels, channels);
  EXPECT_EQ(read.shape.frame_seconds, seconds);
  EXPECT_TRUE(std::ranges::equal(read.volumes, series.volumes, are_same));
  EXPECT_TRUE(are_same(read_volume(path, {.frame = frames - 1, .channel = 0}), series.at(frames - 1)));
  EXPECT_EQ(read_series(path, {.frame = 0, .channel = channels - 1}).volumes.size(), 1);
}

TEST_F(SeriesFile, KeepsFramesChannelsAndTheTimeStep) {
  for (const SeriesShape shape : {SeriesShape{1, 1}, {4, 1}, {4, 1, 0.75}, {1, 2}, {1, 6}, {3, 2, 2.5}}) {
    for (const PixelType type : {PixelType::kUint8, PixelType::kInt16, PixelType::kFloat32}) {
      for (const char* name : {"s.nrrd", "s.nii", "s.nii.gz", "s.mha", "s.tif"}) {
        for (const bool compress : {false, true})
          expect_round_trip(folder / name, random_series(shape, type), compress);
      }
    }
  }
}

TEST_F(SeriesFile, KeepsFramesOfManyPieces) {
  const Grid oblique{{83, 71, 47}, {{{0, 1, 0}, {0, 0, 2}, {3, 0, 0}}, {-31.5, 12.25, 140}}};
  const Series series = random_series({2, 2, 3}, PixelType::kFloat32, oblique);
  for (const char* name : {"s.nrrd", "s.nii", "s.nii.gz", "s.mha"}) expect_round_trip(folder / name, series, true);
}

TEST_F(SeriesFile, TellsThreeChannelsFromAField) {
  expect_round_trip(folder / "s.tif", random_series({1, 3}, PixelType::kFloat32), false);
  for (const char* name : {"s.nrrd", "s.nii", "s.mha"})
    expect_round_trip(folder / name, random_series({1, 3}, PixelType::kUint8), false);
  EXPECT_THAT(contents("s.nrrd"), testing::Not(testing::HasSubstr("intent_code")));
  write_volume(folder / "f.nrrd", Volume::field(kUpright));
  EXPECT_THAT([&] { read_series(folder / "f.nrrd"); }, fails_saying<InputError>("field, not an image"));
}

TEST_F(SeriesFile, AVtkImageHoldsChannelsButNoFrames) {
  for (const bool compress : {false, true})
    expect_round_trip(folder / "s.vti", random_series({1, 5}, PixelType::kInt16), compress);
  EXPECT_THAT([&] { check_series_output(folder / "s.vti", kUpright, PixelType::kUint8, {2}); },
              fails_saying<OutputError>("one frame"));
}

TEST_F(SeriesFile, RefusesWhatATiffCannotHold) {
  Grid moved = kUpright;
  moved.physical_from_index.offset.x = 1;
  EXPECT_THAT([&] { check_series_output(folder / "s.tif", moved, PixelType::kUint8, {}); },
              fails_saying<OutputError>("origin"));
  EXPECT_THAT([&] { check_series_output(folder / "s.tif", kUpright, PixelType::kInt32, {}); },
              fails_saying<OutputError>("int32"));
  EXPECT_EQ(file_count(), 0);
}

}  // namespace
}  // namespace volmatch::io
