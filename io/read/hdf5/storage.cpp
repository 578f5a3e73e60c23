#include "io/read/hdf5/storage.h"

#include <climits>

#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

void require_filters(const Hdf5Handle& creation) {
  for (int index = 0; index < H5Pget_nfilters(creation); ++index) {
    std::array<char, 32> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, index, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    refuse(
        "its compression, \"{}\" (filter {}), is not supported. Copy it without:\n"
        "python3 -c \"import h5py; h5py.File('OUT.h5', 'w')['volume'] = h5py.File('IN')['PATH'][()]\"",
        name.data(), filter);
  }
}

/// Where the library looks for the source of a virtual data set in `holder`. If it is nowhere, where it should be.
fs::path source_file(const fs::path& holder, fs::path name) {
  if (name == ".") return holder;
  if (name.is_absolute() && !fs::exists(name)) name = name.filename();
  const fs::path beside = holder.parent_path() / name;
  return fs::exists(beside) || !fs::exists(name) ? beside : name;
}

/// In a source's name, "%b" stands for the number of a block, and "%%" for a percent sign.
std::string name_of_block(std::string_view pattern, int block) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escape = pattern[at] == '%' && at + 1 < pattern.size();
    at += int(is_escape);
    name += is_escape && pattern[at] == 'b' ? std::to_string(block) : std::string(1, pattern[at]);
  }
  return name;
}

/// A source may have shrunk, or never have been finished.
void require_selection_within(const Hdf5Handle& selection, const Hdf5Handle& source) {
  if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS) return;
  const ArrayIndex sizes = sizes_of(source);
  std::array<hsize_t, H5S_MAX_RANK> first{}, last{};
  if (H5Sget_select_bounds(selection, first.data(), last.data()) < 0) return;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (last[axis] == H5S_UNLIMITED || last[axis] < hsize_t(sizes[axis])) continue;
    refuse("its source in {} is smaller than it should be. Restore that file.", file_holding(source).string());
  }
}

class StorageSearch {
 public:
  explicit StorageSearch(const Parent& parent) : parent_(parent) {}

  Hdf5Storage storage;

  void visit(const Hdf5Handle& set, int depth) {
    constexpr int kMostNesting = 8;
    if (depth > kMostNesting) refuse_damaged("its virtual data sets name each other in a circle");
    const fs::path holder = file_holding(set);
    parent_.allow_walk_through(holder);
    storage.files.insert(holder);
    const Hdf5Handle creation(H5Dget_create_plist(set));
    require_filters(creation);
    if (H5Pget_layout(creation) == H5D_VIRTUAL) return visit_sources(creation, holder, depth);
    if (H5Pget_layout(creation) == H5D_CHUNKED) return visit_chunks(set);
    const hsize_t bytes = H5Dget_storage_size(set);
    if (H5Pget_external_count(creation) > 0) return visit_raw_files(creation, holder, bytes);
    storage.has_gaps |= bytes == 0;
    require_capacity(as_count(double(bytes)), std::int64_t(fs::file_size(holder)));
  }

 private:
  void visit_chunks(const Hdf5Handle& set) {
    const ArrayIndex sizes = sizes_of(set), chunk = chunk_of(set);
    if (product_of(chunk) >= product_of(storage.chunk)) storage.chunk = chunk;
    double expected = 1;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) expected *= double(divide_up(sizes[axis], chunk[axis]));
    hsize_t written = 0;
    checked_hdf5(H5Dget_num_chunks(set, Hdf5Handle(H5Dget_space(set)), &written));
    storage.has_gaps |= double(written) < expected;
  }

  void visit_raw_files(const Hdf5Handle& creation, const fs::path& holder, hsize_t bytes) {
    for (int index = 0; index < H5Pget_external_count(creation) && bytes > 0; ++index) {
      std::array<char, PATH_MAX> name{};
      off_t offset = 0;
      hsize_t share = 0;
      checked_hdf5(H5Pget_external(creation, index, name.size() - 1, name.data(), &offset, &share));
      const fs::path file = holder.parent_path() / name.data();
      require_data_file(file);
      share = std::min(share, bytes);
      require_capacity(as_count(double(share)), std::int64_t(fs::file_size(file)) - as_count(double(offset)));
      storage.files.insert(file);
      bytes -= share;
    }
  }

  void visit_sources(const Hdf5Handle& creation, const fs::path& holder, int depth) {
    std::size_t count = 0;
    checked_hdf5(H5Pget_virtual_count(creation, &count));
    for (std::size_t index = 0; index < count; ++index) {
      const std::string file = hdf5_name(std::bind_front(H5Pget_virtual_filename, hid_t(creation), index));
      const std::string name = hdf5_name(std::bind_front(H5Pget_virtual_dsetname, hid_t(creation), index));
      const auto visit_block = [&](int block) {
        return visit_source(source_file(holder, name_of_block(file, block)), name_of_block(name, block),
                            Hdf5Handle(H5Pget_virtual_srcspace(creation, index)), depth);
      };
      const bool is_numbered = name_of_block(file + name, 0) != name_of_block(file + name, 1);
      int found = 0;
      while ((found == 0 || is_numbered) && visit_block(found)) ++found;
      // Numbered sources end before the first one that is missing, even if more follow.
      if (found > 0 && !(is_numbered && visit_block(found + 1))) continue;
      const fs::path lacking = source_file(holder, name_of_block(file, found));
      require_data_file(lacking);
      refuse("its source {}:{} cannot be opened. Restore it.", lacking.string(), name_of_block(name, found));
    }
  }

  /// Returns whether it is there.
  bool visit_source(const fs::path& path, const std::string& name, const Hdf5Handle& selection, int depth) {
    if (!fs::is_regular_file(path)) return false;
    parent_.allow_walk_through(path);
    const Hdf5Handle file = open_hdf5(path);
    const hid_t id = try_data_set(file, name);
    if (id < 0) return false;
    const Hdf5Handle source(id);
    storage.files.insert(path);
    require_selection_within(selection, source);
    const bool is_new = visited_.emplace(path, name).second;
    storage.sources += int(is_new);
    // A circle shows only if deeper sources are visited again.
    if (is_new || depth > 0) visit(source, depth + 1);
    return true;
  }

  const Parent& parent_;
  std::set<std::pair<fs::path, std::string>> visited_;
};

}  // namespace

Hdf5Storage checked_storage(const Hdf5Handle& set, const Parent& parent) {
  StorageSearch search(parent);
  search.visit(set, 0);
  return std::move(search.storage);
}

}  // namespace volmatch::io
