#include "core/registration/whole_pair.h"

#include <tbb/parallel_invoke.h>

#include "core/registration/layout.h"
#include "core/registration/memory.h"
#include "core/registration/prepare/background.h"

namespace volmatch {

WholePair::WholePair(Executor& executor, std::vector<PreparedPair> channels, const RegistrationSettings& settings)
    : channels_(std::move(channels)),
      plan_(plan_images(
          channels_[0].fixed->scan(), channels_[0].moving->scan(),
          is_large_pair(channels_[0].fixed->source().grid(), channels_[0].moving->source().grid(), settings),
          settings)),
      tuning_(settings.tuning),
      tiler_(tiler_for(executor, size_of(*led(channels_[0]).fixed, plan_.sampling.fixed),
                       size_of(*led(channels_[0]).moving, plan_.sampling.moving), settings)) {}

Int3 WholePair::size_of(const PreparedImage& image, const Sampling& sampling) const {
  return sampling.coarser(plan_.whole_level).working(image.scan().usable_grid()).size;
}

ImagePair WholePair::images(const Progress& progress) const {
  const auto images_of = [&](std::size_t index) {
    const PreparedPair pair = led(channels_[index]);
    const Progress own = progress.step(index, channels_.size());
    return ImagePair{pair.fixed->pyramid(tiler_, plan_.sampling.fixed.coarser(plan_.whole_level), own.part(0, 0.5)),
                     pair.moving->pyramid(tiler_, plan_.sampling.moving.coarser(plan_.whole_level), own.part(0.5, 1)),
                     tuning_};
  };
  ImagePair images = images_of(0);
  for (std::size_t index = 1; index < channels_.size(); ++index) images.further.push_back(images_of(index));
  return images;
}

void WholePair::release_pyramids() const {
  for (const PreparedPair& pair : channels_) pair.fixed->release_pyramid(), pair.moving->release_pyramid();
}

void WholePair::hide_backgrounds(const Affine& pose) {
  const Scan &first = led(channels_[0]).fixed->scan(), &second = led(channels_[0]).moving->scan();
  tbb::parallel_invoke(
      [&] { plan_.sampling.fixed.lacks_background |= hides_tissue(first, second, pose.inverse(), tuning_); },
      [&] { plan_.sampling.moving.lacks_background |= hides_tissue(second, first, pose, tuning_); });
}

}  // namespace volmatch
