#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <thread>

#include "core/available_memory.h"
#include "core/control_groups.h"
#include "cuda/device_choice.h"

namespace volmatch {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

/// The kernel's files, as a cluster or a container shows them.
class ControlGroups : public testing::Test {
 protected:
  ~ControlGroups() override { std::filesystem::remove_all(root_); }

  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }
  std::int64_t room() const { return control_group_room(root_); }
  std::optional<int> cores() const { return cores_in_quota(root_); }

 private:
  std::string pattern_ = testing::TempDir() + "volmatch-XXXXXX";
  std::filesystem::path root_ = mkdtemp(pattern_.data());
};

TEST_F(ControlGroups, TakesTheVersion1LimitOfASlurmJob) {
  put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/\n");
  put("sys/fs/cgroup/memory/slurm/job_7/step_0/memory.limit_in_bytes", "9223372036854771712\n");
  put("sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "8000\n");
  put("sys/fs/cgroup/memory/slurm/job_7/memory.stat", "rss 1\ntotal_cache 5000\ntotal_rss 700\ntotal_shmem 300\n");
  put("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "10\n");
  EXPECT_EQ(room(), 7000);
}

TEST_F(ControlGroups, TakesTheLimitOfAContainerThatSeesOnlyItsOwnGroup) {
  put("proc/self/cgroup", "3:hugetlb,memory:/docker/abc\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n");
  EXPECT_EQ(room(), 4000);
}

TEST_F(ControlGroups, TakesTheTightestVersion2Limit) {
  put("proc/self/cgroup", "0::/jobs/7\n");
  put("sys/fs/cgroup/jobs/7/memory.max", "max\n");
  EXPECT_GT(room(), kMiB * kMiB);
  put("sys/fs/cgroup/jobs/memory.max", "9000\n");
  put("sys/fs/cgroup/jobs/memory.stat", "anon 2000\nfile 6000\n");
  EXPECT_EQ(room(), 7000);
}

TEST_F(ControlGroups, RoundsTheTightestVersion2QuotaUp) {
  put("proc/self/cgroup", "0::/pods/7\n");
  put("sys/fs/cgroup/pods/7/cpu.max", "max 100000\n");
  EXPECT_EQ(cores(), std::nullopt);
  put("sys/fs/cgroup/cpu.max", "800000 100000\n");
  put("sys/fs/cgroup/pods/cpu.max", "125000 50000\n");
  EXPECT_EQ(cores(), 3);
}

TEST_F(ControlGroups, TakesTheVersion1QuotaOfAContainer) {
  put("proc/self/cgroup", "6:cpuset:/other\n5:cpu,cpuacct:/docker/abc\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cores(), std::nullopt);
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cores(), 1);
}

/// The process has just seen 1024 MiB of room, and now has 8.
class ShrunkenMemory : public testing::Test {
 protected:
  ShrunkenMemory() {
    getrlimit(RLIMIT_AS, &before_);
    leave(1024 * kMiB);
    EXPECT_THROW(require_host_memory(kMiB * kMiB, "everything"), DeviceError);
    leave(8 * kMiB);
  }
  ~ShrunkenMemory() override { setrlimit(RLIMIT_AS, &before_); }

 private:
  void leave(std::int64_t bytes) const {
    std::int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit limit{rlim_t(pages * getpagesize() + bytes), before_.rlim_max};
    setrlimit(RLIMIT_AS, &limit);
  }

  rlimit before_{};
};

TEST_F(ShrunkenMemory, RefusesALargeNeedAtOnce) { EXPECT_THROW(require_host_memory(100 * kMiB, "a job"), DeviceError); }

TEST_F(ShrunkenMemory, RefusesASmallNeedOnceTheLastLookIsOld) {
  std::this_thread::sleep_for(std::chrono::milliseconds(600));
  EXPECT_THROW(require_host_memory(12 * kMiB, "a job"), DeviceError);
  EXPECT_NO_THROW(require_host_memory(kMiB, "a job"));
}

/// Cards of 16000 MiB with this much free. A negative one is taken by a process that allows no other.
int choice_among(const std::vector<int>& free_mebibytes) {
  return cuda::choose_device(int(free_mebibytes.size()), [&](int index) {
    if (free_mebibytes.at(index) < 0) throw DeviceError("it is busy");
    return cuda::DeviceMemory{free_mebibytes[index] * kMiB, 16000 * kMiB};
  });
}

TEST(DeviceChoice, TakesAnIdleCardOrElseTheRoomiest) {
  EXPECT_EQ(choice_among({15500, 15600}), 0);
  EXPECT_EQ(choice_among({14000, -1, 15500}), 2);
  EXPECT_EQ(choice_among({3000, 9000, -1, 5000}), 1);
  EXPECT_THROW(choice_among({100, -1}), DeviceError);
}

TEST(DeviceChoice, ChoosesACardThatStarts) {
  int devices = 0;
  try {
    devices = cuda::count_devices();
  } catch (const DeviceError& error) {
    if (std::getenv("VOLMATCH_REQUIRE_GPU") != nullptr) throw;
    GTEST_SKIP() << error.what();
  }
  const int index = cuda::choose_device(devices);
  const auto [room, total] = cuda::probe_device(index);
  EXPECT_EQ(total, cuda::describe_device(index).memory);
  EXPECT_LT(cuda::make_executor(index, 100)->usable_memory(), room);
}

}  // namespace
}  // namespace volmatch
