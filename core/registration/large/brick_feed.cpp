#include "core/registration/large/brick_feed.h"

namespace volmatch {
namespace {

Scan read_ahead(const Scan& scan, const Box& box, HostMemory& buffer) {
  return count(box.size) > 0 ? scan.holding(scan.source().read(box, buffer), box.first) : scan;
}

}  // namespace

BrickFeed::BrickFeed(const LargePair& pair, const std::vector<Tile>& bricks, std::int64_t most_bytes) : pair_(pair) {
  const auto fits = [&](const Scan& scan, const Box& box) {
    return count(box.size) * size_of(scan.source().type()) <= most_bytes;
  };
  for (const Tile& brick : bricks) {
    const Group own{
        voxels_under(pair.fixed, pair.sampling.fixed, brick.box),
        voxels_under(pair.moving, pair.sampling.moving, pair.moving_box(brick.box, pair.settings.bricks.margin))};
    const Group last = groups_.empty() ? Group{} : groups_.back();
    const Group both{last.fixed.joined(own.fixed), last.moving.joined(own.moving)};
    const bool is_in_line = both.fixed.size.y == last.fixed.size.y && both.fixed.size.z == last.fixed.size.z;
    if (is_in_line && fits(pair.fixed, both.fixed) && fits(pair.moving, both.moving)) {
      groups_.back() = both;
    } else {
      // What is too large is read in pieces, when it is needed.
      groups_.push_back(
          {fits(pair.fixed, own.fixed) ? own.fixed : Box{}, fits(pair.moving, own.moving) ? own.moving : Box{}});
    }
    group_of_brick_.push_back(groups_.size() - 1);
  }
}

BrickFeed::Reading BrickFeed::reading_of(std::size_t group) {
  const std::scoped_lock lock(mutex_);
  Reading& reading = readings_[group];
  if (reading.valid()) return reading;
  auto read = [this, group, buffers = std::move(spare_)]() mutable {
    return std::make_unique<Scans>(Scans{read_ahead(pair_.fixed, groups_[group].fixed, buffers[0]),
                                         read_ahead(pair_.moving, groups_[group].moving, buffers[1]),
                                         std::move(buffers)});
  };
  return reading = std::async(std::launch::async, std::move(read));
}

LargePair BrickFeed::pair_for(std::size_t brick) {
  const Scans& scans = *reading_of(group_of_brick_[brick]).get();
  return {scans.fixed, scans.moving, pair_.sampling, pair_.overview, pair_.settings, pair_.further};
}

void BrickFeed::look_ahead_from(std::size_t brick) {
  const std::size_t group = group_of_brick_[brick];
  if (const std::scoped_lock lock(mutex_); group > 0 && readings_.contains(group - 1))
    spare_ = std::move(readings_.extract(group - 1).mapped().get()->buffers);
  if (group + 1 < groups_.size()) reading_of(group + 1);
}

}  // namespace volmatch
