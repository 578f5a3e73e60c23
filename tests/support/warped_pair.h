// A micro-CT-like pair of any size with an exactly known warp, made in seconds even at 1024³.
#pragma once

#include <cstring>
#include <numbers>
#include <random>

#include "app/library/registration.h"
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

  /// The cubic B-spline of the lattice, in cells of a given side, at places with one z. Those follow each other
  /// closely, so a cell's coefficients are kept, summed along z.
  class Texture {
   public:
    Texture(const float* lattice, double side, double z)
        : lattice_{lattice, Int3::all(kPeriod + 3)}, scale_(1 / side), z_(knot_before(z)) {}

    float operator()(double at_x, double at_y) {
      const Knot x = knot_before(at_x), y = knot_before(at_y);
      if (const Int3 cell{x.index, y.index, z_.index}; cell != cell_) load(cell);
      const Four terms = x.weights * combined(patch_, y.weights);
      return (terms[0] + terms[2]) + (terms[1] + terms[3]);
    }

   private:
    using Four = float __attribute__((vector_size(16)));
    struct Knot {
      int index;
      Four weights;
    };
    VM_INLINE Knot knot_before(double place) const {
      const double cells = place * scale_ + 10.0 * kPeriod;
      const auto t = float(cells - int(cells));
      const Four sixfold =
          ((Four{-1, 3, -3, 1} * t + Four{3, -6, 3, 0}) * t + Four{-3, 0, 3, 0}) * t + Four{1, 4, 1, 0};
      return {int(cells), sixfold * (1.0F / 6)};
    }
    VM_INLINE static Four combined(const Four* rows, Four weights) {
      return (rows[0] * weights[0] + rows[1] * weights[1]) + (rows[2] * weights[2] + rows[3] * weights[3]);
    }
    void load(Int3 cell) {
      cell_ = cell;
      const Int3 first = cell - cell / kPeriod * kPeriod;
      for (int y = 0; y < 4; ++y) {
        Four rows[4];
        for (int z = 0; z < 4; ++z) std::memcpy(&rows[z], &lattice_(first + Int3{0, y, z}), sizeof(Four));
        patch_[y] = combined(rows, z_.weights);
      }
    }

    FloatsIn lattice_;
    double scale_;
    Knot z_;
    Int3 cell_;
    Four patch_[4] = {};
  };

  Volume scan(bool warped) const {
    Volume volume(Grid{size_}, PixelType::kUint16);
    const auto place_of = [&](Int3 at) {
      return at.as<double>() + (warped ? displacement(at.as<double>()) : Double3{});
    };
    // The warp adds up from its axes, and keeps each row at one z.
    std::vector<Double3> along_row(size_.x);
    for (int x = 0; x < size_.x; ++x) along_row[x] = place_of({x, 0, 0}) - place_of({});
    for_each_row(size_, [&](Int3 row) {
      std::minstd_rand noise(std::hash<std::string>()(std::to_string(offset_of(row, size_) * 2 + int(warped))));
      const Double3 start = place_of(row);
      Texture fine(lattice_.data(), 3.7, start.z), coarse(lattice_.data(), 19.3, start.z);
      std::uint16_t* voxel = &volume.as<std::uint16_t>()[offset_of(row, size_)];
      for (const Double3 step : along_row) {
        const Double3 place = start + step;
        const float solid = 3 * fine(place.x, place.y) + 2 * coarse(place.x, place.y);
        // The noise is 5% of the spread.
        *voxel++ = std::uint16_t(20000 + 10000 * solid / std::sqrt(1 + solid * solid) + float(noise() % 1100));
      }
    });
    return volume;
  }

  Int3 size_;
  std::vector<float> lattice_;
};

}  // namespace volmatch::testing
