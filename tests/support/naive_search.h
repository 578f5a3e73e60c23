// The exhaustive search as its definition reads. It shares no code with the kernels.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <tuple>

namespace volmatch::testing {

using Triple = std::array<int, 3>;

struct NaiveMatch {
  Triple displacement;
  std::int64_t cost;
};

template <class T>
NaiveMatch naive_search(const T* fixed, const T* moving, Triple size, Triple at, Triple patch, Triple search) {
  const auto value = [&](const T* volume, int x, int y, int z) -> std::int64_t {
    const std::int64_t row = std::int64_t{std::clamp(z, 0, size[2] - 1)} * size[1] + std::clamp(y, 0, size[1] - 1);
    return volume[row * size[0] + std::clamp(x, 0, size[0] - 1)];
  };
  std::tuple<std::int64_t, int, int, int, int> best{INT64_MAX, 0, 0, 0, 0};
  for (int dz = -(search[2] / 2); dz < search[2] - search[2] / 2; ++dz) {
    for (int dy = -(search[1] / 2); dy < search[1] - search[1] / 2; ++dy) {
      for (int dx = -(search[0] / 2); dx < search[0] - search[0] / 2; ++dx) {
        std::int64_t cost = 0;
        for (int z = at[2] - patch[2] / 2; z < at[2] + patch[2] - patch[2] / 2; ++z) {
          for (int y = at[1] - patch[1] / 2; y < at[1] + patch[1] - patch[1] / 2; ++y) {
            for (int x = at[0] - patch[0] / 2; x < at[0] + patch[0] - patch[0] / 2; ++x) {
              cost += std::abs(value(fixed, x, y, z) - value(moving, x + dx, y + dy, z + dz));
            }
          }
        }
        best = std::min(best, std::tuple{cost, dx * dx + dy * dy + dz * dz, dz, dy, dx});
      }
    }
  }
  const auto [cost, length, dz, dy, dx] = best;
  return {{dx, dy, dz}, cost};
}

}  // namespace volmatch::testing
