// Images whose values are known everywhere, and a way to read results on the host.
#pragma once

#include <random>

#include "core/compute/image.h"

namespace volmatch::testing {

/// An image in host memory that stages' views can index.
template <class T>
struct HostImage {
  std::vector<T> values;
  Int3 size;

  explicit HostImage(const Image<T>& image) : values(image.download()), size(image.size()) {}
  View<const T> view() const { return {values.data(), size}; }
  T operator()(Int3 at, int channel = 0) const { return view()(at, channel); }
};

inline std::vector<Int3> voxels_of(Int3 size, int margin = 0) {
  std::vector<Int3> voxels(count(size - 2 * margin));
  for (std::int64_t index = 0; index < std::ssize(voxels); ++index)
    voxels[index] = voxel_at(index, size - 2 * margin) + margin;
  return voxels;
}

/// `value(voxel, channel)` at each voxel.
template <class Function>
Floats tabulate(Executor& executor, Int3 size, int channels, const Function& value) {
  std::vector<float> values;
  for (int channel = 0; channel < channels; ++channel) {
    for (const Int3 at : voxels_of(size)) values.push_back(float(value(at, channel)));
  }
  return Floats::uploaded(executor, values.data(), size, channels);
}

inline Floats uniform_noise(Executor& executor, Int3 size, int channels, double amplitude, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform(-amplitude, amplitude);
  return tabulate(executor, size, channels, [&](Int3, int) { return uniform(random); });
}

/// A smooth random texture: a sum of plane waves of one length.
class Waves {
 public:
  Waves(double wavelength, unsigned seed) {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    for (Wave& wave : waves_) {
      const Double3 direction{normal(random), normal(random), normal(random)};
      wave = {direction * (6.283 / wavelength / length(direction)), 10 * normal(random)};
    }
  }
  double operator()(Double3 place) const {
    double sum = 0;
    for (const Wave& wave : waves_) sum += 0.1 * std::sin(dot(wave.vector, place) + wave.phase);
    return sum;
  }
  Floats image(Executor& executor, Int3 size, Double3 shift = {}) const {
    return tabulate(executor, size, 1, [&](Int3 at, int) { return (*this)(at.as<double>() + shift); });
  }

 private:
  struct Wave {
    Double3 vector;
    double phase;
  };
  Wave waves_[24];
};

}  // namespace volmatch::testing
