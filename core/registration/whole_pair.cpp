#include "core/registration/whole_pair.h"

#include <tbb/parallel_invoke.h>

#include "core/registration/layout.h"
#include "core/registration/memory.h"
#include "core/registration/prepare/background.h"

namespace volmatch {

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

WholePair::WholePair(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings)
    : plan_(plan_images(fixed.scan(), moving.scan(),
                        is_large_pair(fixed.source().grid(), moving.source().grid(), settings), settings)),
      first_(plan_.is_exchanged ? moving : fixed),
      second_(plan_.is_exchanged ? fixed : moving),
      tuning_(settings.tuning),
      tiler_(tiler_for(executor, size_of(first_, plan_.sampling.fixed), size_of(second_, plan_.sampling.moving),
                       settings)) {}

Int3 WholePair::size_of(const PreparedImage& image, const Sampling& sampling) const {
  return sampling.coarser(plan_.whole_level).working(image.scan().usable_grid()).size;
}

ImagePair WholePair::images(const Progress& progress) const {
  return {first_.pyramid(tiler_, plan_.sampling.fixed.coarser(plan_.whole_level), progress.part(0, 0.5)),
          second_.pyramid(tiler_, plan_.sampling.moving.coarser(plan_.whole_level), progress.part(0.5, 1)), tuning_};
}

void WholePair::hide_backgrounds(const Affine& pose) {
  const Scan &first = first_.scan(), &second = second_.scan();
  tbb::parallel_invoke(
      [&] { plan_.sampling.fixed.lacks_background |= hides_tissue(first, second, pose.inverse(), tuning_); },
      [&] { plan_.sampling.moving.lacks_background |= hides_tissue(second, first, pose, tuning_); });
}

}  // namespace volmatch
