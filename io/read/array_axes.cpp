#include "io/read/array_axes.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "io/file_names.h"

namespace volmatch::io {
namespace {

std::optional<ArrayAxes::Role> role_named(const std::string& name) {
  using enum ArrayAxes::Role;
  static const std::map<std::string, ArrayAxes::Role> kRoles{
      {"x", kX},      {"xspace", kX},   {"y", kY},         {"yspace", kY},        {"z", kZ},
      {"zspace", kZ}, {"c", kChannel},  {"ch", kChannel},  {"channel", kChannel}, {"channels", kChannel},
      {"t", kFrame},  {"time", kFrame}, {"frame", kFrame}, {"frames", kFrame}};
  const auto found = kRoles.find(lower_case(name));
  return found == kRoles.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::int64_t product_of(const ArrayIndex& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
}

ArrayIndex packed_strides(const ArrayIndex& sizes) {
  ArrayIndex strides(sizes.size());
  std::exclusive_scan(sizes.rbegin(), sizes.rend(), strides.rbegin(), std::int64_t{1}, std::multiplies());
  return strides;
}

BlockRange::BlockRange(const ArrayBlock& part, ArrayIndex block_size) : block_size_(std::move(block_size)) {
  for (std::size_t axis = 0; axis < block_size_.size(); ++axis) {
    first_.push_back(part.first[axis] / block_size_[axis]);
    counts_.push_back(divide_up(part.first[axis] + part.size[axis], block_size_[axis]) - first_[axis]);
  }
}

ArrayBlock BlockRange::operator[](std::int64_t number) const {
  ArrayBlock block{first_, block_size_};
  for (std::size_t axis = first_.size(); axis-- > 0; number /= counts_[axis])
    block.first[axis] = (first_[axis] + number % counts_[axis]) * block_size_[axis];
  return block;
}

ArrayBlock overlap_of(const ArrayBlock& one, const ArrayBlock& other) {
  ArrayBlock both = one;
  for (std::size_t axis = 0; axis < both.first.size(); ++axis) {
    both.first[axis] = std::max(one.first[axis], other.first[axis]);
    both.size[axis] =
        std::min(one.first[axis] + one.size[axis], other.first[axis] + other.size[axis]) - both.first[axis];
  }
  return both;
}

ArrayAxes::ArrayAxes(ArrayIndex sizes, const std::vector<std::string>& names, StoredVolume& stored)
    : sizes_(std::move(sizes)) {
  if (!names.empty() && names.size() != sizes_.size())
    refuse("it has {} axes, and names {}. Correct the names.", sizes_.size(), names.size());
  std::vector<int> unnamed;
  for (int axis = 0; axis < std::ssize(sizes_); ++axis) {
    const std::optional<Role> role = names.empty() ? std::nullopt : role_named(names[axis]);
    if (role && axes_[*role] >= 0) refuse("two of its axes are named {}. Correct the names.", names[axis]);
    role ? void(axes_[*role] = axis) : unnamed.push_back(axis);
  }
  place_unnamed(unnamed);
  std::vector<Message>& notes = stored.header.notes;
  for (const Role role : {kZ, kY, kX}) {
    const std::string name = axes_[role] < 0 || names.empty() ? "" : names[axes_[role]];
    if (!name.empty() && name != "." && !role_named(name))
      notes.emplace_back(fmt::format("Its axis \"{:.40}\" was read as {}.", name, "xyz"[role]));
  }
  if (axes_[kZ] < 0) take_slices_from_lone_axis(notes);
  if (const auto lacking = std::count(axes_.begin(), axes_.begin() + 3, -1); lacking > 0)
    refuse_dimensions(3 - int(lacking));
  stored.set_size({sizes_[axes_[kX]], sizes_[axes_[kY]], sizes_[axes_[kZ]]}, along(kChannel, sizes_, 1),
                  along(kFrame, sizes_, 1));
}

void ArrayAxes::place_unnamed(std::vector<int> unnamed) {
  const auto free_places = std::count(axes_.begin(), axes_.begin() + 3, -1);
  while (std::ssize(unnamed) > free_places) {
    const auto surplus = std::ranges::find(unnamed, 1, [this](int axis) { return sizes_[axis]; });
    if (surplus == unnamed.end()) refuse_dimensions(int(sizes_.size()));
    unnamed.erase(surplus);
  }
  for (const Role role : {kX, kY, kZ}) {
    if (axes_[role] >= 0 || unnamed.empty()) continue;
    axes_[role] = unnamed.back();
    unnamed.pop_back();
  }
}

/// Programs often label a stack of slices as a film, or as channels.
void ArrayAxes::take_slices_from_lone_axis(std::vector<Message>& notes) {
  const std::int64_t channels = along(kChannel, sizes_, 1), frames = along(kFrame, sizes_, 1);
  if (channels == 1 ? frames == 1 : frames > 1 || channels <= kMaxRealChannels) return;
  notes.emplace_back(fmt::format("Its {} planes are labelled as {}, and were read as slices.",
                                 std::max(channels, frames), channels > 1 ? "channels" : "time frames"));
  std::swap(axes_[kZ], axes_[channels > 1 ? kChannel : kFrame]);
}

ArrayBlock ArrayAxes::part_of(const Box& box) const {
  ArrayBlock part{ArrayIndex(sizes_.size()), sizes_};
  for (const Role role : {kX, kY, kZ})
    part.first[axes_[role]] = box.first[role], part.size[axes_[role]] = box.size[role];
  return part;
}

bool ArrayAxes::is_wanted(const ArrayBlock& block, const Destinations& destinations) const {
  const ArrayBlock inside = overlap_of(block, {ArrayIndex(sizes_.size()), sizes_});
  const std::int64_t first_frame = along(kFrame, inside.first, 0), first_channel = along(kChannel, inside.first, 0);
  for (std::int64_t frame = 0; frame < along(kFrame, inside.size, 1); ++frame) {
    for (std::int64_t channel = 0; channel < along(kChannel, inside.size, 1); ++channel) {
      if (destinations(int(first_frame + frame), int(first_channel + channel))) return true;
    }
  }
  return false;
}

void ArrayAxes::put(const ArrayBlock& block, std::span<const std::byte> values, const ArrayIndex& strides,
                    PixelType type, const Box& box, const Destinations& destinations) const {
  const ArrayBlock inside = overlap_of(block, part_of(box));
  std::array<std::int64_t, 5> first{}, size{}, stride{};
  std::int64_t start = 0;
  for (const Role role : {kX, kY, kZ, kChannel, kFrame}) {
    first[role] = along(role, inside.first, 0), size[role] = along(role, inside.size, 1);
    stride[role] = along(role, strides, 0);
    start += (first[role] - along(role, block.first, 0)) * stride[role];
  }
  const Int3 corner = Int3{int(first[kX]), int(first[kY]), int(first[kZ])} - box.first;
  const std::int64_t value_bytes = size_of(type), row_bytes = ((size[kX] - 1) * stride[kX] + 1) * value_bytes;
  for (std::int64_t volume = 0; volume < size[kFrame] * size[kChannel]; ++volume) {
    const std::int64_t frame = volume / size[kChannel], channel = volume % size[kChannel];
    const Destination destination = destinations(int(first[kFrame] + frame), int(first[kChannel] + channel));
    for (int z = 0; destination && z < size[kZ]; ++z) {
      for (int y = 0; y < size[kY]; ++y) {
        const std::int64_t row =
            start + frame * stride[kFrame] + channel * stride[kChannel] + z * stride[kZ] + y * stride[kY];
        destination.put(values.subspan(row * value_bytes, row_bytes), type, {},
                        offset_of(corner + Int3{0, y, z}, box.size), int(stride[kX]));
      }
    }
  }
}

}  // namespace volmatch::io
