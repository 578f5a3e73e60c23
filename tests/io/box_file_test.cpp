// Files that are read and written box by box, against the same files read and written whole.
#include <fmt/format.h>
#include <hdf5.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <tiffio.h>

#include <csignal>
#include <future>
#include <numeric>

#include "core/errors.h"
#include "core/geometry/tiling.h"
#include "io/read_volume.h"
#include "io/write_volume.h"
#include "tests/io/scratch_folder.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;
using BoxFiles = ScratchFolder;

constexpr Int3 kSize{37, 41, 7};

template <class T>
Volume counting(PixelType type, int components = 1, Int3 size = kSize, T first = 1) {
  Volume volume(Grid{size}, type, components);
  std::iota(volume.as<T>().begin(), volume.as<T>().end(), first);
  return volume;
}

void expect_boxes(const fs::path& path, const Volume& whole, bool is_read_in_boxes = true,
                  const ReadOptions& options = {}) {
  SCOPED_TRACE(path);
  EXPECT_EQ(read_header(path, options).is_read_in_boxes, is_read_in_boxes);
  const auto source = open_volume(path, options);
  ASSERT_EQ(source->grid().size, whole.grid.size);
  ASSERT_EQ(source->type(), whole.type);
  HostMemory buffer;
  const ArrayRef expected = ArraySource(whole).read({{}, whole.grid.size}, buffer);
  for (const Int3 tile : {whole.grid.size, Int3{whole.grid.size.x, 9, 2}, Int3{18, 19, 3}}) {
    for (const Box& box : split_into_tiles(whole.grid.size, tile)) {
      const ArrayRef found = source->read(box, buffer);
      for (std::int64_t index = 0; index < count(box.size); ++index)
        ASSERT_EQ(found(voxel_at(index, box.size)), expected(box.first + voxel_at(index, box.size)));
    }
  }
}

struct TiffStyle {
  const char* mode = "w";
  int compression = COMPRESSION_NONE;
  int rows = 5;  ///< Of a strip, or 0 for tiles.
  bool is_flipped = false;
};

void write_tiff(const fs::path& path, const Volume& volume, int first_z, int end_z, const TiffStyle& style) {
  constexpr int kTile = 16;
  TIFF* file = TIFFOpen(path.c_str(), style.mode);
  for (int z = first_z; z < end_z; ++z, TIFFWriteDirectory(file)) {
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, kSize.x);
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, kSize.y);
    TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, 16);
    TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(file, TIFFTAG_COMPRESSION, style.compression);
    TIFFSetField(file, TIFFTAG_ORIENTATION, style.is_flipped ? ORIENTATION_BOTLEFT : ORIENTATION_TOPLEFT);
    const Int3 block = style.rows > 0 ? Int3{kSize.x, style.rows, 1} : Int3{kTile, kTile, 1};
    TIFFSetField(file, style.rows > 0 ? TIFFTAG_ROWSPERSTRIP : TIFFTAG_TILELENGTH, block.y);
    if (style.rows == 0) TIFFSetField(file, TIFFTAG_TILEWIDTH, block.x);
    std::uint32_t index = 0;
    for (const Box& box : split_into_tiles({kSize.x, kSize.y, 1}, block)) {
      std::vector<std::uint16_t> pixels(style.rows > 0 ? count(box.size) : count(block));
      for (std::int64_t pixel = 0; pixel < count(box.size); ++pixel) {
        const Int3 within = voxel_at(pixel, box.size), at = box.first + within;
        pixels[offset_of(within, block)] =
            volume.as<std::uint16_t>()[offset_of({at.x, style.is_flipped ? kSize.y - 1 - at.y : at.y, z}, kSize)];
      }
      (style.rows > 0 ? TIFFWriteEncodedStrip : TIFFWriteEncodedTile)(file, index++, pixels.data(),
                                                                      2 * std::ssize(pixels));
    }
  }
  TIFFClose(file);
}

/// Backward, and the first box twice.
void fill(VolumeSink& sink, const Volume& volume, Int3 tile) {
  std::vector<Box> boxes = split_into_tiles(kSize, tile);
  sink.write(boxes[0], [&](void* to) { std::fill_n(static_cast<float*>(to), count(tile) * volume.components, -1.0F); });
  for (; !boxes.empty(); boxes.pop_back()) {
    const Box& box = boxes.back();
    sink.write(box, [&](void* to) {
      for (std::int64_t index = 0; index < count(box.size); ++index) {
        std::copy_n(&volume.as<float>()[offset_of(box.first + voxel_at(index, box.size), kSize) * volume.components],
                    volume.components, static_cast<float*>(to) + index * volume.components);
      }
    });
  }
}

TEST_F(BoxFiles, EveryFormatGivesItsBoxes) {
  const Volume volume = counting<std::int16_t>(PixelType::kInt16, 1, kSize, -5000);
  for (const std::string name : {"v.nrrd", "v.nii", "v.mha", "v.vti", "v.tif", "v.nii.gz"}) {
    write_volume(folder / name, volume);
    expect_boxes(folder / name, volume, name != "v.nii.gz");
  }
  write_volume(folder / "v.nrrd", volume, {true});
  expect_boxes(folder / "v.nrrd", volume, false);
  // Rows so long that each is read by itself.
  const Volume wide = counting<double>(PixelType::kFloat64, 1, {600, 21, 2});
  write_volume(folder / "v.mha", wide);
  expect_boxes(folder / "v.mha", wide);
}

TEST_F(BoxFiles, BoxesComeFromTheChosenFrameAndChannel) {
  Series series{{.frames = 2, .channels = 2}};
  for (int index = 0; index < 4; ++index)
    series.volumes.push_back(counting<float>(PixelType::kFloat32, 1, kSize, 0.25F * float(index)));
  for (const char* name : {"s.nrrd", "s.nii", "s.mha", "s.tif"}) {
    write_series(folder / name, series);
    expect_boxes(folder / name, series.at(1, 0), true, {.frame = 1, .channel = 0});
    expect_boxes(folder / name, series.at(0, 1), true, {.frame = 0, .channel = 1});
    EXPECT_THAT([&] { open_volume(folder / name); }, fails_saying<InputError>("4D series"));
  }
}

TEST_F(BoxFiles, SlicesMayBeFilesOfTheirOwnWithSwappedBytes) {
  const Volume volume = counting<std::uint16_t>(PixelType::kUint16);
  std::vector<std::string> slices(kSize.z);
  for (const std::uint16_t value : volume.as<std::uint16_t>())
    slices[(value - 1) / (kSize.x * kSize.y)] += {char(value >> 8), char(value)};
  for (int z = 0; z < kSize.z; ++z) put(fmt::format("s{}", z), slices[z]);
  expect_boxes(put("v.nhdr",
                   "NRRD0004\ntype: ushort\ndimension: 3\nsizes: 37 41 7\nendian: big\nencoding: raw\n"
                   "data file: s%d 0 6 1\n"),
               volume);
}

TEST_F(BoxFiles, TiffPagesMayHaveAnyLayout) {
  const Volume volume = counting<std::uint16_t>(PixelType::kUint16);
  for (const TiffStyle& style : {TiffStyle{},
                                 {.mode = "wb", .rows = kSize.y, .is_flipped = true},
                                 {.compression = COMPRESSION_ADOBE_DEFLATE},
                                 {.mode = "wb", .compression = COMPRESSION_LZW, .rows = 0, .is_flipped = true}}) {
    write_tiff(folder / "v.tif", volume, 0, kSize.z, style);
    expect_boxes(folder / "v.tif", volume);
    fs::create_directory(folder / "slices");
    for (int z = 0; z < kSize.z; ++z)
      write_tiff(folder / "slices" / (std::to_string(z) + ".tif"), volume, z, z + 1, style);
    expect_boxes(folder / "slices", volume);
  }
}

TEST_F(BoxFiles, Hdf5MayHaveChunksAndSurplusAxes) {
  const Volume volume = counting<std::uint16_t>(PixelType::kUint16);
  const hsize_t sizes[] = {1, kSize.z, kSize.y, kSize.x, 1}, chunk[] = {1, 4, 16, 16, 1};
  const hid_t file = H5Fcreate((folder / "v.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(5, sizes, nullptr), creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_chunk(creation, 5, chunk);
  const hid_t set = H5Dcreate2(file, "volume", H5T_STD_U16BE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  H5Dwrite(set, H5T_NATIVE_UINT16, H5S_ALL, H5S_ALL, H5P_DEFAULT, volume.memory.data());
  for (const hid_t id : {set, creation, space, file}) H5Idec_ref(id);
  expect_boxes(folder / "v.h5", volume);
}

TEST_F(BoxFiles, AFileThatShrinksIsRefusedByName) {
  for (const std::string name : {"v.nrrd", "v.tif"}) {
    write_volume(folder / name, counting<float>(PixelType::kFloat32));
    const auto source = open_volume(folder / name);
    fs::resize_file(folder / name, fs::file_size(folder / name) / 2);
    HostMemory buffer;
    const auto read_last = [&] { source->read({kSize - 2, Int3::all(2)}, buffer); };
    EXPECT_THAT(read_last, fails_saying<InputError>(name + ": it is truncated"));
  }
}

TEST_F(BoxFiles, ASinkWritesTheBytesOfTheWhole) {
  for (const std::string extension : {".nrrd", ".nii", ".nii.gz", ".mha", ".vti", ".tif"}) {
    for (const int components : {1, extension == ".tif" ? 1 : 3}) {
      for (const bool compress : {false, true}) {
        const Volume volume = counting<float>(PixelType::kFloat32, components);
        write_volume(folder / ("whole" + extension), volume, {compress});
        const auto sink = create_volume(folder / ("boxes" + extension), volume.grid, components, {compress});
        fill(*sink, volume, {compress ? kSize.x : 10, 19, 3});
        sink->commit();
        EXPECT_TRUE(contents("boxes" + extension) == contents("whole" + extension)) << extension << components;
      }
    }
  }
  EXPECT_EQ(file_count(), 12);
}

TEST_F(BoxFiles, ASinkMayBeAPipe) {
  const Volume volume = counting<float>(PixelType::kFloat32, 3);
  write_volume(folder / "whole.nii", volume);
  ASSERT_EQ(mkfifo((folder / "pipe.nii").c_str(), 0600), 0);
  const auto sink = create_volume(folder / "pipe.nii", volume.grid, 3);
  fill(*sink, volume, {10, 19, 3});
  auto received = std::async(std::launch::async, [&] { return contents("pipe.nii"); });
  sink->commit();
  EXPECT_TRUE(received.get() == contents("whole.nii"));
}

TEST_F(BoxFiles, ASinkThatIsDroppedOrHasNoRoomLeavesTheOldFile) {
  const fs::path path = put("v.nrrd", "old");
  const Volume volume = counting<float>(PixelType::kFloat32);
  fill(*create_volume(path, volume.grid, 1), volume, kSize);

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::unique_ptr<FileSink> begun = create_volume(path, volume.grid, 1);
  setrlimit(RLIMIT_FSIZE, &small);
  // The last box fails while its caller has gone on.
  const auto finish = [&] { fill(*begun, volume, kSize), begun->commit(); };
  EXPECT_THAT(finish, fails_saying<OutputError>("v.nrrd: it cannot be written"));
  begun.reset();
  const auto write = [&] { fill(*create_volume(path, volume.grid, 1), volume, kSize); };
  EXPECT_THAT(write, fails_saying<OutputError>("v.nrrd: it cannot be written"));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(contents("v.nrrd"), "old");
  EXPECT_EQ(file_count(), 1);
}

}  // namespace
}  // namespace volmatch::io
