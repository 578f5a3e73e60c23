#include "io/read_volume.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include "core/available_memory.h"
#include "io/read/content.h"
#include "io/read/formats.h"
#include "io/stated_grid.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

void settle_spacing(StoredVolume& stored, const ReadOptions& options) {
  Grid& grid = stored.header.grid;
  std::vector<Message>& notes = stored.header.notes;
  // A field may be coarser than the images, so their spacing is not its own.
  if (!options.spacing || options.content == Content::kField) {
    if (!stored.spacing_fault.empty())
      throw InputError(stored.spacing_fault, ". Correct the header, or give an image ", Setting::kSpacing, ".");
    if (!grid.unit.is_physical())
      notes.emplace_back("It gives no spacing, so lengths are in voxels; ", Setting::kSpacing, " sets one.");
    return;
  }
  const Double3 stated = grid.spacing();
  if (grid.unit.is_physical() && stored.spacing_fault.empty()) {
    notes.emplace_back(Setting::kSpacing, fmt::format(" replaces its spacing of {:g} x {:g} x {:g} {}.", stated.x,
                                                      stated.y, stated.z, grid.unit.name()));
  }
  grid = with_spacing(grid, *options.spacing);
  stored.header.dicom = nullptr;
}

void keep_picked_instances(VolumeHeader& header, const Pick& pick) {
  if (!header.dicom || (!pick.frame && !pick.channel)) return;
  DicomIdentity picked = *header.dicom;
  std::erase_if(picked.instances, [&](const DicomIdentity::Instance& each) {
    return each.frame >= 0 &&
           (pick.frame.value_or(each.frame) != each.frame || pick.channel.value_or(each.channel) != each.channel);
  });
  header.dicom = std::make_shared<const DicomIdentity>(std::move(picked));
}

bool has_turned_vectors(const StoredVolume& stored) {
  const Mat3<double>& turn = stored.lps_from_vector;
  return stored.header.components == 3 && stored.may_be_field() &&
         !(turn.x == Double3::unit(0) && turn.y == Double3::unit(1) && turn.z == Double3::unit(2));
}

void turn_vectors(std::span<Float3> vectors, const Mat3<float>& turn) {
  tbb::parallel_for(tbb::blocked_range(vectors.begin(), vectors.end()), [&](const auto& range) {
    for (Float3& vector : range) vector = turn * vector;
  });
}

/// A file whose header describes what was asked for.
class CheckedFile {
 public:
  CheckedFile(const fs::path& path, const ReadOptions& options)
      : CheckedFile(path, open_any(path, options.series), options) {}
  CheckedFile(fs::path name, StoredVolume stored, const ReadOptions& options)
      : path_(std::move(name)), stored_(std::move(stored)), pick_(narrow_to_content(stored_, options)) {
    if (const std::string fault = geometry_fault(header().grid); !fault.empty())
      refuse("{}. Correct the header.", fault);
    settle_spacing(stored_, options);
    keep_picked_instances(stored_.header, pick_);
    if (has_turned_vectors(stored_)) stored_.header.notes.emplace_back("Its vectors were converted to LPS axes.");
    if (has_turned_vectors(stored_) || options.content == Content::kField) stored_.header.type = PixelType::kFloat32;
    stored_.header.is_read_in_boxes = bool(stored_.decode_box);
  }

  const VolumeHeader& header() const { return stored_.header; }
  const std::vector<fs::path>& data_files() const { return stored_.data_files; }

  /// The frames and channels in order, `components` to a volume.
  std::vector<Volume> decode(int components) const {
    require_host_memory(header().bytes(), "reading " + path_.string());
    std::vector<Volume> volumes(header().series.volumes() / components);
    for (Volume& volume : volumes) volume = Volume(header().grid, header().type, components);
    stored_.decode(destinations_in(volumes));
    if (has_turned_vectors(stored_)) turn_vectors(volumes[0].as<Float3>(), stored_.lps_from_vector.as<float>());
    return volumes;
  }

  /// Of an image.
  Volume decode(const Box& box, HostMemory spare) const try {
    if (box.size == header().grid.size) return std::move(decode(1)[0]);
    Volume volume(header().grid.cropped(box), header().type, 1, std::move(spare));
    stored_.decode_box(box, destinations_in({&volume, 1}));
    return volume;
  } catch (...) {
    rethrow_naming(path_);
  }

 private:
  Destinations destinations_in(std::span<Volume> volumes) const {
    return [this, volumes](int frame, int channel) {
      if (!pick_.takes(frame, channel)) return Destination{};
      const int index = header().series.index_of(pick_.frame ? 0 : frame, pick_.channel ? 0 : channel);
      return Destination{&volumes[index / volumes[0].components], index % volumes[0].components};
    };
  }

  fs::path path_;
  StoredVolume stored_;
  Pick pick_;
};

class FileSource final : public VolumeSource {
 public:
  FileSource(const fs::path& path, const ReadOptions& options, std::optional<LengthUnit> unit)
      : file_(path, options), grid_(unit ? file_.header().grid.in_unit(*unit) : file_.header().grid) {
    if (!file_.header().is_read_in_boxes) whole_ = std::move(file_.decode(1)[0].memory);
  }

  const Grid& grid() const override { return grid_; }
  PixelType type() const override { return file_.header().type; }
  ArrayRef read(const Box& box, HostMemory& buffer) const override {
    if (whole_.data() != nullptr) return ArrayRef::packed(whole_.data(), type(), grid_.size).cropped(box);
    buffer = file_.decode(box, std::move(buffer)).memory;
    return ArrayRef::packed(buffer.data(), type(), box.size);
  }

 private:
  CheckedFile file_;
  Grid grid_;
  HostMemory whole_;
};

}  // namespace

VolumeHeader read_header(const fs::path& path, const ReadOptions& options) try {
  std::vector<FileStamp> stamps{FileStamp(path)};
  const CheckedFile file(path, options);
  for (const fs::path& data_file : file.data_files()) stamps.emplace_back(data_file);
  VolumeHeader header = file.header();
  header.stamps = std::make_shared<const std::vector<FileStamp>>(std::move(stamps));
  return header;
} catch (...) {
  rethrow_naming(path);
}

void require_unchanged(const fs::path& path, const VolumeHeader& header) try {
  if (!header.stamps) return;
  for (const FileStamp& stamp : *header.stamps) {
    if (!stamp.has_changed()) continue;
    refuse("{} changed while it was in use. Run again once nothing writes to it.",
           stamp.path() == path ? "it" : stamp.path().string());
  }
} catch (...) {
  rethrow_naming(path);
}

Volume read_volume(const fs::path& path, const ReadOptions& options) try {
  const CheckedFile file(path, options);
  return std::move(file.decode(file.header().series.volumes())[0]);
} catch (...) {
  rethrow_naming(path);
}

std::unique_ptr<VolumeSource> open_volume(const fs::path& path, ReadOptions options,
                                          std::optional<LengthUnit> unit) try {
  options.content = Content::kImage;
  return std::make_unique<FileSource>(path, options, unit);
} catch (...) {
  rethrow_naming(path);
}

Series read_series(const fs::path& path, ReadOptions options) try {
  options.content = Content::kSeries;
  const CheckedFile file(path, options);
  return {file.header().series, file.decode(1)};
} catch (...) {
  rethrow_naming(path);
}

VolumeHeader read_header(const fs::path& name, const LentVolume& lent, const ReadOptions& options) try {
  return CheckedFile(name, open_lent(lent), options).header();
} catch (...) {
  rethrow_naming(name);
}

Volume read_volume(const fs::path& name, const LentVolume& lent, const ReadOptions& options) {
  const CheckedFile file(name, open_lent(lent), options);
  return std::move(file.decode(file.header().series.volumes())[0]);
}

Series read_series(const fs::path& name, const LentVolume& lent, ReadOptions options) {
  options.content = Content::kSeries;
  const CheckedFile file(name, open_lent(lent), options);
  return {file.header().series, file.decode(1)};
}

std::vector<std::shared_ptr<const VolumeSource>> picked_volumes(const LentVolume& lent, const ReadOptions& options) {
  StoredVolume stored = open_lent(lent);
  const Pick pick = narrow_to_content(stored, options);
  std::vector<std::shared_ptr<const VolumeSource>> picked;
  for (int index = 0; index < lent.shape.volumes(); ++index) {
    if (pick.takes(index / lent.shape.channels, index % lent.shape.channels)) picked.push_back(lent.volumes[index]);
  }
  return picked;
}

std::vector<fs::path> files_of(const fs::path& path) try { return files_behind(path); } catch (...) {
  rethrow_naming(path);
}

}  // namespace volmatch::io
