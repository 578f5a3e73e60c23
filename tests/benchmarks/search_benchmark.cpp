// Times the exhaustive search: `volmatch_search_benchmark cpu|cuda|launches`.
#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

#include "core/compute/cpu/cpu_executor.h"
#include "core/compute/image.h"
#include "core/search/candidates.h"
#include "cuda/cuda_executor.h"
#include "tests/benchmarks/timing.h"
#include "tests/support/naive_search.h"
#include "tests/support/random_volumes.h"

namespace volmatch::testing {
namespace {

constexpr Int3 kSize{512, 512, 65};
constexpr Windows kReference{{9, 9, 3}, {9, 9, 2}};

/// Random volumes in the executor's memory. A search's time is all that the executor does until the keys are ready.
class Workload {
 public:
  Workload(Executor& executor, int highest) : executor_(executor), highest_(highest), keys_(executor, kSize) {
    std::mt19937 random(1);
    for (int index = 0; index < 2; ++index) {
      host_[index] = random_volume(kSize, 0, highest, random);
      volumes_[index] = Image<std::uint16_t>::uploaded(executor, host_[index].as<std::uint16_t>().data(), kSize);
    }
  }

  double search_ms(const Windows& windows, SearchKernel kernel, int runs) {
    const auto ranks = Image<std::uint32_t>::uploaded(executor_, Candidates(windows.search).ranks);
    return median_ms(runs, [&] {
      executor_.search({.size = kSize,
                        .fixed = volumes_[0].data(),
                        .moving = volumes_[1].data(),
                        .largest_difference = std::uint32_t(highest_),
                        .windows = windows,
                        .nodes = {{}, kSize},
                        .kernel = kernel,
                        .ranks = ranks.data(),
                        .keys = keys_.data()});
      SearchKey first = 0;
      executor_.download(&first, keys_.data(), sizeof(first));
    });
  }

  /// From rows spread through the volume, since the whole takes minutes.
  double naive_ms() const {
    constexpr int kRows = 128;
    std::vector<NaiveMatch> matches(std::size_t{kRows} * kSize.x);
    const double ms = median_ms(3, [&] {
      tbb::parallel_for(0, kRows * kSize.x, [&](int index) {
        const int row = index / kSize.x;
        matches[index] =
            naive_search(host_[0].as<std::uint16_t>().data(), host_[1].as<std::uint16_t>().data(),
                         {kSize.x, kSize.y, kSize.z}, {index % kSize.x, row * 4, row / 2}, {9, 9, 3}, {9, 9, 2});
      });
    });
    return ms * kSize.y * kSize.z / kRows;
  }

 private:
  Executor& executor_;
  int highest_;
  Volume host_[2];
  Image<std::uint16_t> volumes_[2];
  Image<SearchKey> keys_;
};

void print_row(const std::string& name, double ms, const std::string& remark = "") {
  fmt::print("{:<44}{:>11.2f} ms  {}\n", name, ms, remark);
}

void benchmark_gpu() {
  const auto gpu = cuda::make_executor(0, 100);
  fmt::print("Dense search of 512x512x65, search 9x9x2, on {}\n", gpu->description());
  Workload words(*gpu, 65535);
  const double reference = words.search_ms(kReference, SearchKernel::kSliding, 21);
  const auto relative = [&](const std::string& name, double ms) {
    print_row(name, ms, fmt::format("{:.2f}x", ms / reference));
  };
  print_row("sliding kernel, template 9x9x3", reference);
  for (const Int3 patch :
       {Int3::all(5), Int3::all(7), Int3::all(15), Int3{9, 7, 5}, Int3::all(8), Int3::all(40), Int3{65, 9, 9}}) {
    relative(fmt::format("sliding kernel, template {}x{}x{}", patch.x, patch.y, patch.z),
             words.search_ms({patch, kReference.search}, SearchKernel::kSliding, 11));
  }
  relative("sliding kernel, template 9x9x3, uint8",
           Workload(*gpu, 255).search_ms(kReference, SearchKernel::kSliding, 11));
  relative("running sums by lines, template 125x9x9",
           words.search_ms({{125, 9, 9}, kReference.search}, SearchKernel::kSliding, 3));
  relative("block kernel, template 9x9x3", words.search_ms(kReference, SearchKernel::kBlock, 3));
}

void benchmark_launches() {
  fmt::print("A long search (block kernel, template 15x15x11, search 15x15x9) under launch limits\n");
  double untiled = 0;
  for (const double limit : {1e9, 100.0, 20.0}) {
    const auto gpu = cuda::make_executor(0, limit);
    const double ms = Workload(*gpu, 65535).search_ms({{15, 15, 11}, {15, 15, 9}}, SearchKernel::kBlock, 1);
    if (untiled == 0) untiled = ms;
    const LaunchRecord record = *gpu->take_launch_record();
    print_row(limit > 1e6 ? "no limit" : fmt::format("limit {} ms", limit), ms,
              fmt::format("{:+.1f}%, {} launches, longest {:.1f} ms", 100 * (ms / untiled - 1), record.launches,
                          record.longest_ms));
  }
}

void benchmark_cpu() {
  const auto cpu = make_cpu_executor();
  fmt::print("Dense search of 512x512x65, template 9x9x3, search 9x9x2, on {}\n", cpu->description());
  Workload words(*cpu, 65535);
  const double naive = words.naive_ms();
  const double sliding = words.search_ms(kReference, SearchKernel::kSliding, 5);
  print_row("naive six loops, threaded, from 128 rows", naive);
  print_row("sliding search", sliding, fmt::format("{:.0f}x as fast", naive / sliding));
  const tbb::global_control one(tbb::global_control::max_allowed_parallelism, 1);
  const double serial = words.search_ms(kReference, SearchKernel::kSliding, 3);
  print_row("sliding search, one thread", serial, fmt::format("all threads are {:.1f}x as fast", serial / sliding));
}

}  // namespace
}  // namespace volmatch::testing

int main(int argc, char** argv) try {
  using namespace volmatch::testing;
  const std::string part = argc > 1 ? argv[1] : "cpu";
  (part == "cuda" ? benchmark_gpu : part == "launches" ? benchmark_launches : benchmark_cpu)();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
