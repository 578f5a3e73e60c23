#include "core/registration/precision/lattice_sample.h"

#include <array>

#include "core/registration/precision/comparison_stages.h"

namespace volmatch {

std::vector<float> sample_lattice(const Floats& image) {
  const Floats sample(image.executor(), lesser(image.size(), Int3::all(16)), image.channels());
  image.executor().run(sample.all_slices(), SampleLattice{image, sample});
  return sample.download();
}

// Radix selection, since the GPU waits for it: magnitudes are in the order of their bits.
float quantile(std::vector<WeightedValue> values, double share) {
  constexpr unsigned kDigits = 1 << 11;
  double rest = 0;
  for (const WeightedValue& entry : values) rest += share * entry.weight;
  for (const int shift : {20, 10, 0}) {
    const auto digit_of = [&](const WeightedValue& entry) {
      return (std::bit_cast<std::uint32_t>(entry.value) >> shift) % kDigits;
    };
    std::array<double, kDigits> weights{};
    unsigned digit = kDigits, last = 0;
    for (const WeightedValue& entry : values) {
      weights[digit_of(entry)] += entry.weight;
      digit = lesser(digit, digit_of(entry)), last = greater(last, digit_of(entry));
    }
    while (digit < last && weights[digit] < rest) rest -= weights[digit++];
    std::erase_if(values, [&](const WeightedValue& entry) { return digit_of(entry) != digit; });
  }
  return std::fabs(values.front().value);
}

}  // namespace volmatch
