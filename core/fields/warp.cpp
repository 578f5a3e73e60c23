#include "core/fields/warp.h"

#include <cstring>

#include "core/available_memory.h"
#include "core/compute/filters.h"
#include "core/fields/compose.h"
#include "core/fields/staged_chain.h"
#include "core/fields/warp_stages.h"
#include "core/value_statistics.h"

namespace volmatch {
namespace {

/// The coefficients, and at most as much for the prefilter's slabs.
constexpr int kSplineBytes = 2 * sizeof(float);
constexpr std::int64_t kMostReservedBytes = 32 << 20;

std::uint64_t bits_of(double value, PixelType type) {
  std::uint64_t bits = 0;
  visit_type(type, [&]<class T>(T) {
    const T voxel = to_voxel_type<T>(value);
    std::memcpy(&bits, &voxel, sizeof(T));
  });
  return bits;
}

void run_warp(Executor& executor, const WarpJob& job, const Box& tile, const Box& source, Interpolation interpolation) {
  const double work = 1 + job.index_from_voxel.length;
  if (interpolation == Interpolation::kLinear) return executor.run(tile.size, WarpLinear{job}, work);
  if (interpolation == Interpolation::kLabels)
    return executor.run(tile.size, WarpLabels{job, size_of(job.image.type), bits_of(job.background, job.image.type)},
                        work);
  const Floats coefficients = make_image<ConvertToFloats>(executor, source.size, 1, job.image, source.first);
  replace_by_spline(coefficients);
  executor.run(tile.size, WarpCubic{job, {coefficients.data(), source, job.image.voxels.size}}, work + 3);
}

}  // namespace

Volume warp(const Workspace& workspace, const Volume& image, const Transform& transform, const Grid& grid,
            const WarpOptions& options) {
  if (transform.has_formula())
    return warp(workspace, image, Transform(compose(workspace, transform, grid)), grid, options);
  Volume warped(grid, image.type);
  warp_into(workspace, image, transform, warped, options);
  return warped;
}

void warp_into(const Workspace& workspace, const Volume& image, const Transform& transform, const Volume& warped,
               const WarpOptions& options) {
  Executor& executor = workspace.executor;
  const Grid& grid = warped.grid;
  const bool is_cubic = options.interpolation == Interpolation::kCubic;
  const HostArray voxels = image;
  const auto bytes_for = [&](const Box& source) {
    if (is_cubic && count(source.size) > kMostTileVoxels) return std::numeric_limits<std::int64_t>::max() / 2;
    return StagedBox::bytes(executor, voxels, source) + (is_cubic ? kSplineBytes * count(source.size) : 0);
  };
  Workspace room = workspace;
  // On the CPU the spline shares the host with the result, whose pages are not taken yet.
  if (is_cubic && executor.shares_host_memory())
    room.memory_limit = lesser(room.memory_limit, (available_host_memory() - std::int64_t(warped.memory.size())) / 2);
  for_each_tile(room, grid.size, [&](const Box& tile, TileBudget& budget) {
    StagedChain staged(executor, transform, grid, tile);
    Box source = voxels.all();
    if (!budget.take(warped, tile) || !staged.load(budget, bytes_for(source))) return false;
    if (!TileBudget(budget).take(bytes_for(source)))
      source = staged.reach(image.grid).grown(Int3::all(is_cubic ? kSplineFilterRadius : 0), voxels.size);
    if (!budget.take(bytes_for(source))) return false;

    // A series then reuses one block for the splines of all its frames. A large image does better to give the
    // prefilter's slabs back before the result takes its pages.
    if (is_cubic && tile.size == grid.size && bytes_for(source) < kMostReservedBytes)
      executor.reserve(bytes_for(source) + (1 << 20));
    const StagedBox in = StagedBox::uploaded(executor, voxels, source), out(executor, warped, tile);
    const WarpJob job{staged.chain(image.grid.index_from_physical()),
                      {in.window<const std::byte>(), image.type},
                      options.background,
                      options.repeats_faces,
                      tile.first,
                      out.window<std::byte>()};
    run_warp(executor, job, tile, source, options.interpolation);
    out.download();
    return true;
  });
}

double likely_background(const Volume& image) { return likely_background(sorted_sample(image)); }

double likely_background(const std::vector<double>& sample) {
  constexpr double kAir = -1000, kFat = -50, kNoisyAir = -1200;
  if (sample.empty() || sample.front() > kFat) return 0;
  // Scanners pad their field of view with one value of any depth.
  const auto rest = std::ranges::upper_bound(sample, sample.front());
  const bool is_ct = rest == sample.end() || rest[(sample.end() - rest) / 200] >= kNoisyAir;
  // A crop may hold no air, and its type may not.
  return is_ct ? greater(kAir, sample.front()) : 0;
}

}  // namespace volmatch
