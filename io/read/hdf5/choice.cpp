#include "io/read/hdf5/choice.h"

#include <fmt/ranges.h>

#include <deque>
#include <set>

namespace volmatch::io {
namespace {

/// Why an existing link leads to nothing that can be opened, with the remedy.
std::string fault_of_link(const Hdf5Handle& file, const std::string& name) {
  H5L_info_t link{};
  checked_hdf5(H5Lget_info(file, name.c_str(), &link, H5P_DEFAULT));
  if (link.type == H5L_TYPE_HARD) {
    return fmt::format("{} is damaged, or needs a newer HDF5 library than " H5_VERS_INFO
                       ". Save it with h5py's libver='earliest'",
                       name);
  }
  std::string target(link.u.val_size + 1, '\0');
  checked_hdf5(H5Lget_val(file, name.c_str(), target.data(), link.u.val_size, H5P_DEFAULT));
  const char *other_file = nullptr, *place = nullptr;
  if (link.type != H5L_TYPE_EXTERNAL ||
      H5Lunpack_elink_val(target.data(), link.u.val_size, nullptr, &other_file, &place) < 0)
    return fmt::format("{} links to {}, which cannot be opened. Restore that", name, target.c_str());
  return fmt::format("{} links to {}:{}, which cannot be opened. Keep that file beside it", name, other_file, place);
}

std::vector<std::string> members_of(const Hdf5Handle& group) {
  std::vector<std::string> names;
  const auto keep_name = [](hid_t, const char* name, const H5L_info_t*, void* kept) noexcept -> herr_t {
    static_cast<decltype(names)*>(kept)->emplace_back(name);
    return 0;
  };
  checked_hdf5(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep_name, &names));
  return names;
}

struct Contents {
  std::vector<std::string> volumes, unopened;
};

/// Follows every kind of link. An object with several names is listed under the one that is least deep.
Contents contents_of(const Hdf5Handle& file, const Parent& parent) {
  Contents contents;
  std::set<std::tuple<std::filesystem::path, unsigned long, unsigned long>> seen;
  for (std::deque<std::string> names{"/"}; !names.empty(); names.pop_front()) {
    const std::string& name = names.front();
    parent.allow(0);
    const hid_t id = H5Oopen(file, name.c_str(), H5P_DEFAULT);
    if (id < 0) {
      contents.unopened.push_back(name);
      continue;
    }
    const Hdf5Handle object(id);
    const std::filesystem::path holder = file_holding(object);
    parent.allow_walk_through(holder);
    H5G_stat_t status{};
    checked_hdf5(H5Gget_objinfo(object, ".", true, &status));
    if (!seen.emplace(std::filesystem::canonical(holder), status.objno[0], status.objno[1]).second) continue;
    if (status.type == H5G_DATASET && sizes_of(object).size() >= 3) contents.volumes.push_back(name);
    if (status.type != H5G_GROUP) continue;
    const std::string prefix = name == "/" ? name : name + "/";
    for (const std::string& member : members_of(object)) names.push_back(prefix + member);
  }
  return contents;
}

}  // namespace

std::string choose_data_set(const Hdf5Handle& file, const std::string& wanted, const Parent& parent) {
  if (const hid_t set = wanted.empty() ? -1 : try_data_set(file, wanted); set >= 0) {
    H5Dclose(set);
    return wanted;
  }
  auto [volumes, unopened] = contents_of(file, parent);
  for (const std::string& name : unopened) {
    const std::string path = (wanted.starts_with('/') ? "" : "/") + wanted + "/";
    if (path.starts_with(name + "/")) refuse("{}.", fault_of_link(file, name));
  }
  // What cannot be opened may be the volume that is meant.
  if (wanted.empty() && !unopened.empty()) {
    refuse("{}{}.", fault_of_link(file, unopened[0]),
           volumes.empty() ? "" : fmt::format(", or name another volume, as in FILE.h5:{}", volumes[0]));
  }
  if (wanted.empty() && volumes.size() == 1) return volumes[0];
  if (volumes.empty()) refuse("it holds no 3D data set. Give a file that has a volume.");
  constexpr std::size_t kMostListed = 12;
  if (volumes.size() > kMostListed) {
    volumes.resize(kMostListed);
    volumes.emplace_back("and more");
  }
  refuse("{}its volumes are {}. Name one as FILE.h5:/path.", wanted.empty() ? "" : "it has no such data set; ",
         fmt::join(volumes, ", "));
}

}  // namespace volmatch::io
