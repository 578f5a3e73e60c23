// TIFF stacks, and folders of TIFF slices.
#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "io/read/byte_source.h"
#include "io/read/formats.h"
#include "io/read/slice_folder.h"
#include "io/read/tiff/planes.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

void require_alike(const TiffPage& page, const std::string& name, const TiffPage& first) {
  if (page.width == first.width && page.height == first.height && page.type == first.type) return;
  refuse("its slices differ in size or type: {} is {} x {} {}, and the first is {} x {} {}. Remove the odd one.", name,
         page.width, page.height, name_of(page.type), first.width, first.height, name_of(first.type));
}

/// All but the type and the decoder.
StoredVolume stack_of(const TiffPage& first, TiffDescription& description, std::string format) {
  StoredVolume stored{.header = {.grid = {}, .format = std::move(format)}, .meaning = Meaning::kChannels};
  std::vector<Message>& notes = stored.header.notes;
  settle_axes(description, notes);
  const auto count = [&](char kind) { return as_count(description.size_along(kind)); };
  stored.set_size({first.width, first.height, count('Z')}, count('C'), count('T'));
  stored.header.series.frame_seconds = description.frame_seconds;
  if (!description.companion.empty()) stored.data_files.push_back(description.companion);
  Grid& grid = stored.header.grid;
  if (!description.spacing) {
    grid.unit = LengthUnit::voxel();
    return stored;
  }
  grid.physical_from_index.linear = Mat3<double>::diagonal(*description.spacing);
  stored.set_units(description.units);
  if (!description.note.empty()) notes.emplace_back(description.note);
  if (!description.slice_spacing_is_stated && grid.unit.is_physical()) {
    notes.emplace_back(fmt::format("It states no slice spacing, which to ImageJ means 1 {}.", description.units[2]));
  }
  return stored;
}

PixelType type_of_values(const std::vector<TiffPlanes>& files, PixelType stored) {
  if (size_of(stored) > 2) return stored;
  PossibleValues values;
  for (const TiffPlanes& file : files) values.include(file.values, stored, 8 * size_of(stored));
  // These are as exact, and ImageJ can open them again.
  return values.type(stored) == PixelType::kInt32 ? PixelType::kFloat32 : values.type(stored);
}

bool is_wanted(PlanePlace place, const Box& box, const Destinations& destinations) {
  return place.slice >= box.first.z && place.slice < box.end().z && destinations(place.frame, place.channel);
}

/// For a plane that is wanted. `decode` fills a span with the numbers of its part in `box`.
void put_plane(PixelType type, PlanePlace place, const ValueMap& values, const Box& box,
               const Destinations& destinations, const std::function<void(std::span<std::byte>)>& decode) {
  const Destination destination = destinations(place.frame, place.channel);
  Volume& volume = *destination.volume;
  const std::int64_t pixels = std::int64_t{box.size.x} * box.size.y, first = (place.slice - box.first.z) * pixels;
  if (volume.components == 1 && volume.type == type && values == ValueMap{}) {
    return decode(volume.as<std::byte>().subspan(first * size_of(type), pixels * size_of(type)));
  }
  std::vector<std::byte> numbers(pixels * size_of(type));
  decode(numbers);
  destination.put(numbers, type, values, first);
}

void decode_pages(const std::vector<TiffPlanes>& files, const TiffDescription& description, const Box& box,
                  const Destinations& destinations) {
  std::vector<TiffPlanes> wanted;
  std::vector<fs::path> paths;
  for (const TiffPlanes& file : files) {
    std::vector<TiffPlanes::Plane> planes;
    std::ranges::copy_if(file.planes, std::back_inserter(planes), [&](const TiffPlanes::Plane& plane) {
      return is_wanted(place_of(plane.index, description), box, destinations);
    });
    if (planes.empty()) continue;
    wanted.push_back({file.file, std::move(planes), file.values});
    paths.push_back(file.file);
  }
  for_each_slice_file(paths, [&](std::size_t at) {
    const TiffPlanes& source = wanted[at];
    tbb::parallel_for(tbb::blocked_range(source.planes.begin(), source.planes.end()), [&](const auto& range) {
      TiffFile file(source.file);
      for (const TiffPlanes::Plane& plane : range) {
        put_plane(plane.page.type, place_of(plane.index, description), source.values, box, destinations,
                  [&](std::span<std::byte> target) { file.decode(plane.page, box, target); });
      }
    });
  });
}

void attach_pages(StoredVolume& stored, const TiffPage& first, const std::vector<TiffPlanes>& files,
                  const TiffDescription& description) {
  for (const auto& [file, planes, values] : files) {
    stored.data_files.push_back(file);
    for (const auto& [page, index] : planes) {
      require_alike(page, files.size() > 1 ? file.filename().string() : fmt::format("page {}", page.number + 1), first);
    }
  }
  stored.header.type = type_of_values(files, first.type);
  stored.set_decoders(std::bind_front(decode_pages, files, description));
}

/// Past 4 GB, ImageJ describes only the first page and stores the others straight after it.
void attach_one_block(StoredVolume& stored, const fs::path& path, const TiffPage& page, const TiffTags& tags,
                      const TiffDescription& description) {
  const std::int64_t planes = as_count(description.planes());
  const std::int64_t offset = std::max<std::int64_t>(*tags.plain_data_offset, 0);
  require_capacity(planes * page.bytes(), std::int64_t(fs::file_size(path)) - offset);
  stored.header.type = type_of_values({{path, {}, description.values}}, page.type);
  stored.set_decoders([=, is_swapped = tags.is_byte_swapped](const Box& box, const Destinations& destinations) {
    const std::int64_t pixel_bytes = size_of(page.type), stride = page.width * pixel_bytes;
    tbb::parallel_for(std::int64_t{0}, planes, [&](std::int64_t plane) {
      const PlanePlace place = place_of(plane, description);
      if (!is_wanted(place, box, destinations)) return;
      put_plane(page.type, place, description.values, box, destinations, [&](std::span<std::byte> target) {
        ByteSource(path, offset + plane * page.bytes(), false)
            .read_rows(box.first.y * stride + box.first.x * pixel_bytes, box.size.x * pixel_bytes, stride, target);
        if (is_swapped) swap_bytes(target, page.type);
      });
    });
  });
}

}  // namespace

StoredVolume open_tiff_stack(const fs::path& path) {
  TiffFile file(path);
  const TiffTags tags = file.tags();
  const std::vector<TiffPage> pages = file.pages();
  TiffDescription description = parse_tiff_description(tags, path);
  const double described = description.planes();
  const bool has_grown = description.may_be_first_stack && described < double(pages.size());
  if (description.axes.empty() || has_grown) description.axes = {{'Z', double(pages.size())}};
  StoredVolume stored =
      stack_of(pages[0], description, description.dialect.empty() ? "TIFF" : description.dialect + " TIFF");
  if (has_grown) {
    stored.header.notes.emplace_back(fmt::format(
        "It describes {} of its {} pages. The others were read as further slices.", described, pages.size()));
  }
  if (description.may_be_one_block && pages.size() == 1 && tags.plain_data_offset) {
    attach_one_block(stored, path, pages[0], tags, description);
  } else {
    attach_pages(stored, pages[0], find_planes(path, pages, description), description);
  }
  return stored;
}

fs::path companion_of_tiff(const fs::path& path) try {
  return parse_tiff_description(TiffFile(path).tags(), path).companion;
} catch (const InputError&) {
  // The other slices of its folder must still be kept from being overwritten.
  return {};
}

StoredVolume open_tiff_slices(const std::vector<fs::path>& files) {
  TiffDescription description;
  for_each_slice_file({files[0]},
                      [&](std::size_t) { description = parse_tiff_description(TiffFile(files[0]).tags(), files[0]); });
  if (names_files_beside(files[0], description)) return open_tiff_stack(files[0]);
  require_unbroken_numbering(files);
  if (description.dialect == "OME" && description.planes() > description.size_along('Z')) {
    refuse("its OME-XML tells of channels or frames, and names files that are not there. Restore their names.");
  }
  std::vector<TiffPlanes> slices(files.size());
  for_each_slice_file(files, [&](std::size_t z) {
    TiffFile file(files[z]);
    const TiffTags tags = file.tags();
    const std::vector<TiffPage> pages = file.pages();
    if (pages.size() > 1) refuse("it is a stack, not a slice. Give that file in place of the folder.");
    slices[z] = {files[z],
                 {{pages[0], std::int64_t(z)}},
                 description.dialect == "ImageJ" ? parse_imagej(tags).values : ValueMap{}};
  });
  // A lone slice has no depth of which ImageJ could have left out the default.
  if (!description.slice_spacing_is_stated) description.spacing.reset();
  description.axes = {{'Z', double(files.size())}};
  const TiffPage& first = slices[0].planes[0].page;
  StoredVolume stored = stack_of(first, description, "TIFF slices");
  attach_pages(stored, first, slices, description);
  return stored;
}

}  // namespace volmatch::io
