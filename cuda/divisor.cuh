// Division by a multiplication, exact for numbers below 2³¹ (Granlund and Montgomery, 1994).
#pragma once

namespace volmatch::cuda {

struct Divisor {
  unsigned value;
  unsigned shift = 0;
  unsigned multiplier;

  explicit Divisor(int divisor) : value(divisor) {
    while ((1U << shift) < value) ++shift;
    multiplier = unsigned((((1ULL << shift) - value) << 32) / value + 1);
  }
  __device__ unsigned divide(unsigned number) const { return (__umulhi(number, multiplier) + number) >> shift; }
};

}  // namespace volmatch::cuda
