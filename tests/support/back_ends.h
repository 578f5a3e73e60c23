// A fixture that runs a test on each CPU instruction set and on the GPU.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdlib>

#include "core/compute/cpu/cpu_executor.h"
#include "core/errors.h"
#include "cuda/cuda_executor.h"

namespace volmatch::testing {

struct BackEnd {
  std::string name;
  std::int64_t instruction_set = 0;  ///< 0 for the GPU.
  double max_launch_ms = 0;
  cuda::Allocation allocation = cuda::Allocation::kPooled;

  friend std::ostream& operator<<(std::ostream& out, const BackEnd& back_end) { return out << back_end.name; }
};

inline std::vector<BackEnd> all_back_ends() {
  std::vector<BackEnd> back_ends{
      {"Gpu", 0, 100}, {"GpuShortLaunches", 0, 0.1}, {"GpuWithoutPools", 0, 100, cuda::Allocation::kPlain}};
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    back_ends.push_back({std::string("Cpu") + hwy::TargetName(target), target});
  }
  return back_ends;
}

class BackEndTest : public ::testing::TestWithParam<BackEnd> {
 protected:
  void SetUp() override {
    if (GetParam().instruction_set != 0) {
      hwy::SetSupportedTargetsForTest(GetParam().instruction_set);
      executor_ = make_cpu_executor();
      return;
    }
    try {
      cuda::count_devices();
    } catch (const DeviceError& error) {
      if (std::getenv("VOLMATCH_REQUIRE_GPU") != nullptr) throw;
      GTEST_SKIP() << error.what();
    }
    executor_ = cuda::make_executor(0, GetParam().max_launch_ms, GetParam().allocation);
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  Executor& executor() { return *executor_; }

 private:
  std::unique_ptr<Executor> executor_;
};

#define VOLMATCH_ON_ALL_BACK_ENDS(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(all_back_ends()), ::testing::PrintToStringParamName())

}  // namespace volmatch::testing
