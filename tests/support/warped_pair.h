// A micro-CT-like pair of any size with an exactly known warp, made in seconds even at 1024³.
#pragma once

#include <numbers>
#include <random>

#include "app/library/registration.h"
#include "core/geometry/interpolate.h"
#include "core/geometry/tiling.h"

namespace volmatch::testing {

class WarpedPair {
 public:
  explicit WarpedPair(int side) : size_(Int3::all(side)), lattice_(count(Int3::all(kPeriod + 3))) {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    const Int3 size = Int3::all(kPeriod + 3);
    for (std::int64_t index = 0; index < count(size); ++index) {
      const Int3 at = voxel_at(index, size), first = at - at / kPeriod * kPeriod;
      lattice_[index] = at == first ? normal(random) : lattice_[offset_of(first, size)];
    }
  }

  /// About 1° of turn, 2% of compression, and waves of 2 voxels that are 200 long.
  Double3 displacement(Double3 at) const {
    const Double3 p = at - size_.as<double>() / 2, phase = at * (2 * std::numbers::pi / 200);
    return Double3{0.017 * p.y + 3, 0.005 * p.y - 0.017 * p.x - 2, -0.02 * p.z} +
           Double3{std::sin(phase.z), std::sin(phase.x), std::sin(phase.y)} * 2.0;
  }

  RegistrationInputs make() const { return {scan(true), scan(false)}; }

 private:
  static constexpr int kPeriod = 96;

  float texture(Double3 at, double cell) const {
    const Double3 cells = at / cell + 10.0 * kPeriod;
    const Float3 place = (cells - ((cells / double(kPeriod)).as<int>() * kPeriod).as<double>() + 1.0).as<float>();
    const FloatsIn lattice{lattice_.data(), Int3::all(kPeriod + 3)};
    return interpolate_cubic(place, lattice.size, lattice);
  }

  Volume scan(bool warped) const {
    Volume volume(Grid{size_}, PixelType::kUint16);
    for_each_row(size_, [&](Int3 at) {
      std::minstd_rand noise(std::hash<std::string>()(std::to_string(offset_of(at, size_) * 2 + int(warped))));
      for (; at.x < size_.x; ++at.x) {
        const Double3 place = at.as<double>() + (warped ? displacement(at.as<double>()) : Double3{});
        const float solid = 3 * texture(place, 3.7) + 2 * texture(place, 19.3);
        // The noise is 5% of the spread.
        volume.as<std::uint16_t>()[offset_of(at, size_)] =
            std::uint16_t(20000 + 10000 * solid / std::sqrt(1 + solid * solid) + float(noise() % 1100));
      }
    });
    return volume;
  }

  Int3 size_;
  std::vector<float> lattice_;
};

}  // namespace volmatch::testing
