#include "core/registration/prepare/prepared_image.h"

#include <utility>

namespace volmatch {

std::int64_t PreparedImage::bytes_to_upload(const Executor& executor) const {
  // Beside the time of a larger one, that of its scan hardly counts.
  constexpr std::int64_t kMostBytes = 40 << 20;
  const std::int64_t bytes = source_.grid().voxels() * size_of(source_.type());
  return executor.shares_host_memory() || scan_ || bytes > kMostBytes ? 0 : bytes;
}

void PreparedImage::upload(Executor& executor) {
  holder_.set_executor(executor);
  uploaded_.emplace(&executor, held_->voxels());
}

const Pyramid& PreparedImage::pyramid(const Tiler& tiler, const Sampling& sampling, const Progress& progress) {
  if (pyramid_ && pyramid_->sampling() == sampling && &pyramid_->tiler().store() == &tiler.store()) return *pyramid_;
  pyramid_.reset();
  if (!tiler.stores_on_device()) uploaded_.reset();
  const std::optional<ReachableArray> uploaded = std::exchange(uploaded_, std::nullopt);
  if (!uploaded) return pyramid_.emplace(tiler, scan(), sampling, tuning_, progress);
  ArrayRef voxels = uploaded->voxels();
  voxels.holder = &holder_;
  const Scan at_hand = scan().holding(voxels);
  return pyramid_.emplace(tiler, scan(), sampling, tuning_, progress, &at_hand);
}

}  // namespace volmatch
