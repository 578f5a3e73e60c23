// A pair on disk with a known warp, from files to a file with a step of 4. Two commands, so that the memory is the
// registration's alone.
//   volmatch_large_pair_benchmark make SIDE FOLDER
//   volmatch_large_pair_benchmark cpu|cuda FOLDER [BRICK_SIDE]   time, memory and error; with a side, in bricks of that
//   volmatch_large_pair_benchmark cpu|cuda FOLDER held           then files and computing by themselves
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

#include "core/available_memory.h"
#include "core/compute/cpu/cpu_executor.h"
#include "cuda/cuda_executor.h"
#include "io/read_volume.h"
#include "io/write_volume.h"
#include "tests/benchmarks/timing.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

namespace fs = std::filesystem;

constexpr int kStep = 4;

void print_errors(const Volume& field, int side, Int3 core) {
  const WarpedPair pair(side);
  const int margin = 16 + side / 32;
  double sums[2] = {}, counts[2] = {};
  for (std::int64_t index = 0; index < field.grid.voxels(); ++index) {
    const Int3 at = voxel_at(index, field.grid.size) * kStep;
    if (least(at) < margin || greatest(at) >= side - margin) continue;
    const auto is_on_seam = int(least(at + 8 - (at + 8) / core * core) < 16);
    sums[is_on_seam] += length(field.as<Float3>()[index].as<double>() - pair.displacement(at.as<double>()));
    ++counts[is_on_seam];
  }
  fmt::print("  mean error {:.5f} voxel", sums[0] / counts[0]);
  fmt::print("{}\n", counts[1] > 0 ? fmt::format(", and {:.5f} within 8 voxels of a seam", sums[1] / counts[1]) : "");
}

void time_held(Executor& executor, const fs::path& folder, const Volume& streamed) {
  RegistrationInputs inputs;
  Registration held;
  const double reading = time_ms([&] {
    inputs = {io::read_volume(folder / "fixed.nrrd"), io::read_volume(folder / "moving.nrrd")};
  });
  const double computing = time_ms([&] { held = register_volumes(executor, inputs, {.step = kStep}); });
  const double writing = time_ms([&] { io::write_volume(folder / "held.nrrd", held.field); });
  fmt::print("  in memory: computing {:.2f} s, reading {:.2f} s, writing {:.2f} s; the fields {}\n", computing / 1000,
             reading / 1000, writing / 1000,
             std::ranges::equal(held.field.as<float>(), streamed.as<float>()) ? "are equal" : "DIFFER");
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.at(0) == "make") {
    const RegistrationInputs inputs = WarpedPair(std::stoi(arguments.at(1))).make();
    io::write_volume(fs::path(arguments.at(2)) / "fixed.nrrd", inputs.fixed);
    return io::write_volume(fs::path(arguments[2]) / "moving.nrrd", inputs.moving);
  }
  const fs::path folder = arguments.at(1);
  RegistrationSettings settings{.step = kStep};
  const bool with_held = arguments.back() == "held";
  if (arguments.size() > 2 && !with_held) {
    BrickSizes& sizes = settings.bricks;
    sizes.most_whole_voxels = sizes.most_overview_voxels = sizes.most_brick_voxels =
        std::pow(std::stod(arguments[2]), 3);
  }
  const auto executor = arguments[0] == "cuda" ? cuda::make_executor(0, 100) : make_cpu_executor();
  const auto fixed = io::open_volume(folder / "fixed.nrrd"), moving = io::open_volume(folder / "moving.nrrd");
  const MemoryPlan plan = plan_memory(*executor, fixed->grid(), moving->grid(), settings);
  Report report;
  const double time = time_ms([&] {
    const auto sink = io::create_volume(folder / "field.nrrd", fixed->grid().every(kStep), 3);
    PreparedImage first(*fixed, nullptr, settings.tuning), second(*moving, nullptr, settings.tuning);
    report = register_pair(*executor, first, second, settings, {sink.get()});
    sink->commit();
  });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{}^3 on {}: {:.2f} s, {} tiles; peak host memory {}\n", fixed->grid().size.x, executor->description(),
             time / 1000, report.decisions.tiles, format_bytes(std::int64_t{1024} * usage.ru_maxrss));
  fmt::print("  working memory {}; planned {}, and {} more on the host\n", format_bytes(executor->peak_memory()),
             format_bytes(plan.working_bytes), format_bytes(plan.host_bytes));
  const Volume field = io::read_volume(folder / "field.nrrd", {io::Content::kField});
  print_errors(field, fixed->grid().size.x, report.decisions.tile);
  if (with_held) time_held(*executor, folder, field);
}

}  // namespace
}  // namespace volmatch::testing

int main(int argc, char** argv) try {
  volmatch::testing::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
