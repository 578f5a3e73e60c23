// Times the main command's computation in a warm process.
//   volmatch_registration_benchmark cpu|cuda files FIXED MOVING [WORD ...]   the median time
//   volmatch_registration_benchmark cpu|cuda cube SIDE [WORD ...]            the same and the error, for a known warp
// Words: `pose` times the pose search, `profile` each stage or kernel, and `timeline` each of their calls. A number
// runs the cube again under a memory limit of so many GiB.
#include <sys/resource.h>

#include "core/available_memory.h"
#include "core/compute/cpu/cpu_executor.h"
#include "cuda/cuda_executor.h"
#include "io/read_volume.h"
#include "tests/benchmarks/gpu_trace.h"
#include "tests/benchmarks/profiling_executor.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

std::unique_ptr<Executor> make_executor(const std::string& device) {
  return device == "cuda" ? cuda::make_executor(0, 100) : make_cpu_executor();
}

Registration time_registration(Executor& executor, const RegistrationInputs& inputs,
                               const RegistrationSettings& settings) {
  // A GPU still makes graphs in the first four.
  const int runs = executor.shares_host_memory() || inputs.fixed.grid.voxels() > (1 << 28) ? 1 : 21;
  Registration result;
  std::vector<double> times(runs);
  for (double& time : times) {
    result = {};
    executor.take_launch_record();
    time = time_ms([&] { result = register_volumes(executor, inputs, settings); });
  }
  const Int3 size = inputs.fixed.grid.size;
  fmt::print("Registration of {}x{}x{} on {}: median of {} {:.1f} ms, first {:.1f} ms, {} tiles, working memory {}\n",
             size.x, size.y, size.z, executor.description(), runs, median(times), times[0], result.decisions.tiles,
             format_bytes(executor.peak_memory()));
  const std::string_view bytes(reinterpret_cast<const char*>(result.field.memory.data()), result.field.memory.size());
  fmt::print("  {} launches; the field's checksum is {:016x}\n",
             executor.take_launch_record().value_or(LaunchRecord{}).launches, std::hash<std::string_view>()(bytes));
  return result;
}

/// The progress first reaches a tenth when the pose has been found.
void time_pose(Executor& executor, const RegistrationInputs& inputs) {
  struct PoseFound {};
  const auto until_pose = [&](float clearly_right) {
    RegistrationSettings settings{.with_field = false};
    settings.tuning.clearly_right = clearly_right;
    return median_ms(executor.shares_host_memory() ? 3 : 7, [&] {
      try {
        register_volumes(executor, inputs, settings, Progress([](double share) {
                           if (share > 0.1) throw PoseFound{};
                         }));
      } catch (const PoseFound&) {
        return;
      }
    });
  };
  const double nearby = until_pose(-1), anywhere = until_pose(2);
  fmt::print("  until the pose is found {:.1f} ms, and {:.1f} ms more with the wide search\n", nearby,
             anywhere - nearby);
}

void print_errors(const WarpedPair& pair, const Registration& result) {
  const Int3 size = result.field.grid.size;
  const int margin = lesser(16 + size.x / 32, size.x / 4);
  double sums[2] = {}, counts[2] = {};
  std::mt19937 random(2);
  for (int sample = 0; sample < 2'000'000; ++sample) {
    Int3 at;
    bool at_seam = false;
    for (int axis = 0; axis < 3; ++axis) {
      at[axis] = margin + int(random() % (size[axis] - 2 * margin));
      at_seam |= (at[axis] + 4) % result.decisions.tile[axis] < 8;
    }
    sums[int(at_seam)] +=
        length(result.field.as<Float3>()[offset_of(at, size)].as<double>() - pair.displacement(at.as<double>()));
    ++counts[int(at_seam)];
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("  host memory {:.1f} bytes a voxel; mean error {:.5f} voxel",
             1024.0 * double(usage.ru_maxrss) / double(count(size)), sums[0] / counts[0]);
  fmt::print("{}\n",
             counts[1] > 0 ? fmt::format(", {:.5f} within 4 voxels of a tile border", sums[1] / counts[1]) : "");
}

void print_profile(Executor& executor, const RegistrationInputs& inputs, bool with_timeline) {
#ifdef VOLMATCH_HAS_CUPTI
  if (!executor.shares_host_memory()) {
    // Results are freed outside the trace, as they are outside the timing.
    std::vector<Registration> results;
    return print_gpu_trace([&] { results.push_back(register_volumes(executor, inputs, {})); }, with_timeline);
  }
#endif
  ProfilingExecutor profile(executor, with_timeline);
  register_volumes(profile, inputs, {});
  profile.print();
}

void run(const std::vector<std::string>& arguments) {
  std::optional<WarpedPair> cube;
  if (arguments.at(1) == "cube") cube.emplace(std::stoi(arguments.at(2)));
  const RegistrationInputs inputs =
      cube ? cube->make() : RegistrationInputs{io::read_volume(arguments.at(2)), io::read_volume(arguments.at(3))};
  std::unique_ptr<Executor> executor;
  const auto time = [&](const RegistrationSettings& settings) {
    executor = nullptr;
    executor = make_executor(arguments[0]);
    const Registration result = time_registration(*executor, inputs, settings);
    if (cube) print_errors(*cube, result);
  };
  time({});
  for (const std::string& word : std::span(arguments).subspan(cube ? 3 : 4)) {
    if (word == "pose") {
      time_pose(*executor, inputs);
    } else if (word == "profile" || word == "timeline") {
      print_profile(*executor, inputs, word == "timeline");
    } else {
      time({.memory_limit = std::llround(std::ldexp(std::stod(word), 30))});
    }
  }
}

}  // namespace
}  // namespace volmatch::testing

int main(int argc, char** argv) try {
  volmatch::testing::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
