// TIFF stacks, and folders of TIFF slices.
#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include "io/read/slice_folder.h"
#include "io/read/tiff_description.h"
#include "io/read/tiff_file.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr Rescale kUnshift{1, -32768};
/// More channels than this, with no other axis, are slices under the label that tifffile gives by default.
constexpr int kMaxRealChannels = 4;

void require_alike(const TiffPage& page, const std::string& name, const TiffPage& first) {
  if (page.width == first.width && page.height == first.height && page.type == first.type) return;
  refuse("its slices differ in size or type: {} is {} x {} {}, and the first is {} x {} {}. Remove the odd one.", name,
         page.width, page.height, name_of(page.type), first.width, first.height, name_of(first.type));
}

void require_one_volume(const TiffDescription& description, double images, StoredVolume& stored) {
  const bool channels_are_slices = description.channels == images && images > kMaxRealChannels;
  if (description.channels > 1 && !channels_are_slices) {
    refuse("it is a hyperstack of {} channels. Split the channels and give one.", description.channels);
  }
  if (description.frames > 1 && description.frames != images) refuse_dimensions(4);
  if (channels_are_slices || description.frames > 1) {
    stored.header.notes.push_back(fmt::format("Its {} pages are labelled as {}, and were read as slices.", images,
                                              channels_are_slices ? "channels" : "time frames"));
  }
}

StoredVolume stack_of(const TiffPage& first, double slices, const TiffDescription& description, std::string format) {
  if (slices == 1) refuse_dimensions(2);
  StoredVolume stored{.header = {.grid = {}, .type = first.type, .format = std::move(format)}};
  stored.set_size({first.width, first.height, std::int64_t(slices >= 0 && slices < 1e15 ? slices : 0)});
  if (description.is_shifted_int16 && first.type == PixelType::kUint16) stored.header.type = PixelType::kInt16;
  Grid& grid = stored.header.grid;
  if (!description.spacing) {
    grid.unit = LengthUnit::voxel();
    return stored;
  }
  grid.physical_from_index.linear = Mat3<double>::diagonal(*description.spacing);
  stored.set_units(description.units);
  if (!description.slice_spacing_is_stated && grid.unit.is_physical()) {
    stored.header.notes.push_back(
        fmt::format("It states no slice spacing, which to ImageJ means 1 {}.", description.units[2]));
  }
  return stored;
}

void decode_slice(TiffFile& file, const TiffPage& page, std::int64_t z, Volume& volume) {
  const std::span<std::byte> slice = volume.as<std::byte>().subspan(z * page.bytes(), page.bytes());
  file.decode(page, slice);
  if (volume.type != page.type) convert_values(slice, page.type, kUnshift, volume, z * page.width * page.height);
}

}  // namespace

StoredVolume open_tiff_stack(const fs::path& path) {
  TiffFile file(path);
  const TiffDescription description = parse_tiff_description(file.description(), file.resolution());
  const std::optional<std::int64_t> data_offset = file.plain_data_offset();
  const bool swap_bytes = file.is_byte_swapped();
  const std::vector<TiffPage> pages = file.pages();
  for (std::size_t z = 1; z < pages.size(); ++z) require_alike(pages[z], fmt::format("page {}", z + 1), pages[0]);

  const double images = description.images.value_or(double(pages.size()));
  // Past 4 GB, ImageJ describes only the first page and stores the others straight after it.
  const bool is_one_block = description.dialect == "ImageJ" && pages.size() == 1 && images > 1 && data_offset;
  if (images != double(pages.size()) && !is_one_block) {
    refuse("it has {} pages and describes {}: it is truncated, or part of a set. Save one whole stack.", pages.size(),
           images);
  }
  StoredVolume stored =
      stack_of(pages[0], images, description, description.dialect.empty() ? "TIFF" : description.dialect + " TIFF");
  require_one_volume(description, images, stored);
  if (is_one_block) {
    const PixelType type = stored.header.type;
    attach_block(stored, {.parts = {{path, std::max<std::int64_t>(*data_offset, 0)}},
                          .type = pages[0].type,
                          .swap_bytes = swap_bytes,
                          .rescale = type == pages[0].type ? Rescale{} : kUnshift});
    stored.header.type = type;
    return stored;
  }
  stored.decode = [path, pages](Volume& volume) {
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, std::ssize(pages)), [&](const auto& range) {
      TiffFile own_file(path);
      for (std::int64_t z = range.begin(); z < range.end(); ++z) decode_slice(own_file, pages[z], z, volume);
    });
  };
  return stored;
}

StoredVolume open_tiff_slices(const std::vector<fs::path>& files) {
  require_unbroken_numbering(files);
  std::vector<TiffPage> pages(files.size());
  TiffDescription description;
  for_each_slice_file(files, [&](std::size_t z) {
    TiffFile file(files[z]);
    if (z == 0) description = parse_tiff_description(file.description(), file.resolution());
    const std::vector<TiffPage> own_pages = file.pages();
    if (own_pages.size() > 1) refuse("it is a stack, not a slice. Give that file in place of the folder.");
    pages[z] = own_pages[0];
  });
  for (std::size_t z = 1; z < pages.size(); ++z) require_alike(pages[z], files[z].filename().string(), pages[0]);
  // A lone slice has no depth of which ImageJ could have left out the default.
  if (!description.slice_spacing_is_stated) description.spacing.reset();

  StoredVolume stored = stack_of(pages[0], double(pages.size()), description, "TIFF slices");
  stored.decode = [files, pages](Volume& volume) {
    for_each_slice_file(files, [&](std::size_t z) {
      TiffFile file(files[z]);
      decode_slice(file, pages[z], std::int64_t(z), volume);
    });
  };
  return stored;
}

}  // namespace volmatch::io
