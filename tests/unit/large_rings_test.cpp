// Ring artefacts in a pair that is taken brick by brick.
#include <gtest/gtest.h>

#include "core/compute/cpu/cpu_executor.h"
#include "tests/support/analytic_images.h"
#include "tests/support/random_volumes.h"
#include "tests/support/recorded_pair.h"

namespace volmatch::testing {
namespace {

using Pattern = std::function<double(Double3)>;

constexpr Double3 kShift{0.8, -0.6, 0.7};
constexpr BrickSizes kSmall{.most_whole_voxels = 1e5,
                            .most_overview_voxels = 1e5,
                            .most_brick_voxels = 1.6e5,
                            .halo = 16,
                            .pilot_side = 80,
                            .margin = 12};

/// Six bricks across one axis of the grid.
struct Scene {
  int axis;
  Double3 centre;  ///< Across that axis.
  Int3 size = turned(Int3{168, 112, 24});

  template <class T>
  Vec3<T> turned(Vec3<T> along_z) const {
    return axis == 2 ? along_z : Vec3<T>{along_z.z, along_z.x, along_z.y};
  }
  double radius(Double3 place) const {
    place[axis] = 0;
    return length(place - turned(centre));
  }
  bool is_inside(Int3 at) const { return least(lesser(at, size - 1 - at)) >= 6; }

  Recorded registered(const Pattern& sample, const Pattern& with_scanner) const {
    const auto scan = [&](Double3 shift, unsigned seed) {
      Volume volume(Grid{size}, PixelType::kFloat32);
      for_each_row(size, [&](Int3 at) {
        std::mt19937 random(seed + 7919 * offset_of(at, size));
        std::normal_distribution<double> noise(0, 0.05);
        for (; at.x < size.x; ++at.x)
          volume.as<float>()[offset_of(at, size)] =
              float(sample(at.as<double>() + shift) + with_scanner(at.as<double>()) + noise(random));
      });
      return volume;
    };
    return record(*make_cpu_executor(), scan(kShift, 1), scan({}, 2), {.bricks = kSmall});
  }
};

Double3 truth(Double3 /*point*/) { return kShift; }

TEST(LargeRings, AreTakenOutFarFromTheirAxis) {
  const Waves texture(9, 1), detector(4, 3);
  // The second axis lies beside the volume.
  for (const Scene& scene : {Scene{2, {40.3, 35.6, 0}}, Scene{0, {-20.4, 70.2, 0}}}) {
    const Recorded found = scene.registered(texture, [&](Double3 place) {
      return 0.4 * detector({scene.radius(place), place[scene.axis] / 2, 0});
    });
    ASSERT_EQ(found.decisions.tiles, 6);
    EXPECT_TRUE(found.decisions.rings_removed);
    for (const bool is_far : {false, true}) {
      const auto counts = [&](Int3 at) {
        return scene.is_inside(at) && (scene.radius(at.as<double>()) > 90) == is_far;
      };
      // With the rings left in, it is 0.2 to 0.3.
      EXPECT_LT(found.error(truth, counts), 0.08) << scene.axis << is_far;
    }
  }
}

TEST(LargeRings, AreNotSeenInALayeredCylinder) {
  const Scene scene{2, {83.5, 55.5, 0}};
  const Waves texture(9, 1);
  const auto cylinder = [&](Double3 place) {
    const double radius = scene.radius(place);
    return (1.5 + texture(place) + 0.35 * std::sin(1.2 * radius)) * (1 + std::tanh(50 - radius)) / 2;
  };
  const Recorded found = scene.registered(cylinder, [](Double3) { return 0; });
  EXPECT_FALSE(found.decisions.rings_removed);
  EXPECT_LT(found.error(truth, [&](Int3 at) { return scene.is_inside(at) && scene.radius(at.as<double>()) < 44; }),
            0.03);
}

}  // namespace
}  // namespace volmatch::testing
