// Seeded test volumes.
#pragma once

#include <algorithm>
#include <random>

#include "core/volume.h"

namespace volmatch::testing {

template <class T = std::uint16_t>
Volume random_volume(Int3 size, int low, int high, std::mt19937& random, PixelType type = PixelType::kUint16) {
  Volume volume(Grid{size}, type);
  std::uniform_int_distribution<int> values(low, high);
  std::ranges::generate(volume.as<T>(), [&] { return T(values(random)); });
  return volume;
}

inline bool same_bytes(const Volume& a, const Volume& b) { return std::ranges::equal(a.as<char>(), b.as<char>()); }

}  // namespace volmatch::testing
