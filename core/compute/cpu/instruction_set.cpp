// Highway knows what the processor can do, and lets tests choose a lesser set.
#include "core/compute/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/cpu/instruction_set.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace volmatch::cpu::HWY_NAMESPACE {

std::int64_t target() { return HWY_TARGET; }

}  // namespace volmatch::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace volmatch::cpu {

HWY_EXPORT(target);

VectorWidth vector_width() {
  // Better sets have lower numbers.
  const std::int64_t chosen = HWY_DYNAMIC_DISPATCH(target)();
  if (chosen <= HWY_AVX3) return VectorWidth::kAvx512;
  return chosen == HWY_SCALAR || chosen == HWY_EMU128 ? VectorWidth::kNone : VectorWidth::kAvx2;
}

const char* instruction_set() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)()); }

}  // namespace volmatch::cpu
#endif
