#include "app/library/population/members.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/registration/prepare/scan.h"
#include "io/checksum.h"

namespace volmatch {
namespace {

std::string checksum_of_voxels(const Volume& volume) {
  const auto& [size, place, unit] = volume.grid;
  std::string text = fmt::format("{} {} {} {} {}", size.x, size.y, size.z, int(volume.type), unit.name());
  for (const Double3 column : {place.linear.x, place.linear.y, place.linear.z, place.offset})
    text += fmt::format(" {} {} {}", column.x + 0.0, column.y + 0.0, column.z + 0.0);
  return io::checksum_of_text({volume.as<char>().data(), volume.memory.size()}) + io::checksum_of_text(text);
}

}  // namespace

Members::Members(const std::vector<Input>& inputs, const JobOptions& options)
    : reading_(options, inputs), stop_(options.stop) {
  std::optional<Place> longest_unit;
  for (const Input& input : inputs) {
    const Grid grid = header_of(input, reading_.options_for(input.path, io::Content::kImage)).grid;
    if (!longest_unit || grid.unit.millimetres > longest_unit->grid.unit.millimetres) longest_unit = {input.path, grid};
  }
  for (const Input& input : inputs) {
    members_.push_back({members_.size(), {input, reading_, *longest_unit}});
    reads_in_turn_ |= members_.back().input.is_lazy();
  }
}

void Members::look(const Workers& workers) {
  workers.for_each(size(), [&](std::size_t index) {
    const Volume volume = read(index);
    const ArraySource source(volume);
    const Scan scan(source, nullptr, {});
    const Grid usable = scan.usable_grid();
    Member& member = members_[index];
    member.checksum = checksum_of_voxels(volume);
    member.padding = scan.intensity_map().padding;
    if (!scan.is_blank())
      member.size = double(usable.voxels()) * std::abs(usable.physical_from_index.linear.determinant());
  });
  std::ranges::stable_sort(members_, {}, &Member::checksum);
}

Volume Members::read(std::size_t index) const {
  check_stop(stop_);
  std::unique_lock turn(turn_, std::defer_lock);
  if (reads_in_turn_) turn.lock();
  return members_[index].input.borrow();
}

}  // namespace volmatch
