#include "core/registration/channels.h"

#include <tbb/parallel_invoke.h>

#include "core/registration/guides/guidance.h"
#include "core/registration/memory.h"

namespace volmatch {
namespace {

/// Takes the first look at both volumes, side by side. Returns whether both have something to match.
bool scan_both(Executor& executor, PreparedImage& fixed, PreparedImage& moving, const RegistrationSettings& settings) {
  check_size(fixed.source().grid()), check_size(moving.source().grid());
  tbb::parallel_invoke([&] { fixed.held(settings.bricks); }, [&] { moving.held(settings.bricks); });
  // A GPU would else wait for the scans, and then for the voxels.
  const std::int64_t of_fixed = fixed.bytes_to_upload(executor), of_moving = moving.bytes_to_upload(executor);
  const auto upload = [&] {
    executor.reserve(2 * (of_fixed + of_moving));
    if (of_fixed > 0) fixed.upload(executor);
    if (of_moving > 0) moving.upload(executor);
  };
  const auto scan = [&] {
    tbb::parallel_invoke([&] { fixed.scan(settings.bricks); }, [&] { moving.scan(settings.bricks); });
  };
  const bool uploads = of_fixed + of_moving > 0 && fixed.is_on_host() && moving.is_on_host() &&
                       32 * (of_fixed + of_moving) <= memory_limit(executor, settings);
  uploads ? tbb::parallel_invoke(upload, scan) : scan();
  return !fixed.scan().is_blank() && !moving.scan().is_blank();
}

/// What is padding in one channel may be the subject in another.
void share_usable_box(std::span<const PreparedPair> pairs, PreparedImage* PreparedPair::*side) {
  Box all{};
  for (const PreparedPair& pair : pairs) {
    if (const Scan& scan = (pair.*side)->scan(); !scan.is_blank()) all = all.joined(scan.usable_box());
  }
  for (const PreparedPair& pair : pairs) {
    if (!(pair.*side)->scan().is_blank()) (pair.*side)->widen_to(all);
  }
}

}  // namespace

Channels::Channels(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                   const RegistrationSettings& settings) {
  std::vector<PreparedPair> all{{&fixed, &moving}};
  for (const SourcePair& pair :
       settings.guidance ? std::span(settings.guidance->further) : std::span<const SourcePair>()) {
    all.push_back({&prepare_like(fixed, *pair.fixed, settings.tuning),
                   &prepare_like(moving, *pair.moving, settings.tuning), all.size()});
  }
  for (const PreparedPair& pair : all) {
    if (scan_both(executor, *pair.fixed, *pair.moving, settings)) usable_.push_back(pair);
  }
  share_usable_box(all, &PreparedPair::fixed), share_usable_box(all, &PreparedPair::moving);
}

PreparedImage& Channels::prepare_like(const PreparedImage& input, const VolumeSource& source, const Tuning& tuning) {
  const Grid& grid = input.source().grid();
  const bool lies_alike = source.grid().coincides_with(grid);
  return further_.emplace_back(lies_alike ? source : resampled_.emplace_back(source, grid), input.mask(), tuning);
}

}  // namespace volmatch
