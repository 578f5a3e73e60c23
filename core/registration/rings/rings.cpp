#include "core/registration/rings/rings.h"

#include "core/compute/filters.h"
#include "core/registration/rings/ring_stages.h"

namespace volmatch {

Floats Rings::read_without(const Pyramid& image, const Box& box) const {
  return make_image<SubtractRings>(image.tiler().device(), box.size, 1, image.read(image_level, box), box.first,
                                   (from_physical * image.grid(image_level).physical_from_index).as<float>(),
                                   RingProfile{coefficients, first_radius},
                                   &image == measured_in ? 1.0F : scale_in_other);
}

}  // namespace volmatch
