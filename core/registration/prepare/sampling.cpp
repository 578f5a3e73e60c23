#include "core/registration/prepare/sampling.h"

#include <tbb/parallel_invoke.h>

#include "core/compute/filters.h"
#include "core/geometry/tiling.h"
#include "core/registration/prepare/background.h"
#include "core/registration/prepare/camera_pattern.h"
#include "core/registration/prepare/import_stages.h"

namespace volmatch {
namespace {

/// Slices that are thicker still have a wrong header, or nothing to do with each other.
constexpr int kMostCubesInVoxel = 32;

Sampling sampling_for(const Grid& grid, double spacing, double tolerance) {
  Sampling sampling;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] == 1) continue;
    const double factor = clamped<double>(spacing / grid.spacing()[axis], 1.0 / kMostCubesInVoxel, grid.size[axis]);
    sampling.shrink[axis] = clamped(int(factor * (1 + tolerance)), 1, grid.size[axis]);
    // Rounded, so that a change of unit does not change the result.
    const double stretch = float(factor / sampling.shrink[axis]);
    if (greater(stretch, 1 / stretch) > 1 + tolerance) sampling.stretch[axis] = stretch;
  }
  return sampling;
}

double cubes_in(const Grid& grid, double spacing) {
  double cubes = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] > 1)
      cubes *= greater(1.0, grid.size[axis] * lesser<double>(grid.spacing()[axis] / spacing, kMostCubesInVoxel));
  }
  return cubes;
}

Box before_shrinking(const Scan& scan, Int3 shrink, const Box& box) {
  const Box& usable = scan.usable_box();
  return {usable.first + box.first * shrink, lesser(box.size * shrink, usable.size - box.first * shrink)};
}

/// `box` is of the shrunk grid.
Floats import_box(Executor& executor, const Scan& scan, const Sampling& sampling, const Box& box, HostMemory& buffer) {
  const Int3 shrink = sampling.shrink;
  IntensityMap map = scan.intensity_map();
  if (sampling.lacks_background) map.background = scan.background();
  Floats image(executor, box.size);
  const Box voxels = before_shrinking(scan, shrink, box);
  Floats pattern;
  if (sampling.lacks_pattern) {
    const int width = scan.source().grid().size.x;
    pattern = Floats::uploaded(executor, &scan.camera_pattern()[std::size_t(voxels.first.y) * width],
                               {width, voxels.size.y, 1});
  }
  scan.look_at(voxels, executor, buffer, [&](Executor*, const ScanView& view) {
    executor.run(box.size, ImportVoxels{view, shrink, map, pattern, image}, double(count(shrink)));
  });
  return image;
}

/// Makes `box` of an image from pieces of `piece_size`.
Floats load_pieces(Executor& executor, const Box& box, Int3 piece_size, const Progress& progress,
                   const std::function<Floats(const Box&, const Progress&)>& load) {
  if (piece_size == box.size) return load(box, progress);
  Floats image(executor, box.size);
  const std::vector<Box> pieces = split_into_tiles(box.size, piece_size);
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const auto [first, size] = pieces[index];
    paste(load({box.first + first, size}, progress.step(index, pieces.size())), image, first);
  }
  return image;
}

Floats load_shrunk(const Tiler& tiler, const Scan& scan, const Sampling& sampling, const Box& wanted,
                   HostMemory& buffer, const Progress& progress) {
  Executor& executor = tiler.device();
  const bool has_gaps = scan.may_have_gaps() || sampling.lacks_background;
  const Box box = wanted.grown(Int3::all(int(has_gaps)), sampling.shrunk(scan.usable_grid()).size);
  const auto fits = [&](Int3 size) {
    return 4 * count(size) + scan.bytes_of(size * sampling.shrink) <= tiler.buffer_bytes() || count(size) == 1;
  };
  // Whole rows are the quickest to read, but thin pieces would cut through a file's chunks.
  const auto with_whole_rows = [&](Int3 size) { return Int3{box.size.x, size.y, size.z}; };
  const Int3 bar = choose_tile({1, box.size.y, box.size.z}, divide_up(64, sampling.shrink.z),
                               [&](Int3 size) { return fits(with_whole_rows(size)); });
  const Int3 piece_size = count(bar) > 0 ? with_whole_rows(bar) : choose_tile(box.size, 1, fits);
  Floats image = load_pieces(executor, box, piece_size, progress, [&](const Box& piece, const Progress& own) {
    own(0);
    return import_box(executor, scan, sampling, piece, buffer);
  });
  if (!has_gaps) return image;
  image = make_image<FillLoneGaps>(executor, box.size, 1, image);
  return tiler.fetch(image, {wanted.first - box.first, wanted.size});
}

Floats load_resampled(const Tiler& tiler, const Scan& scan, const Sampling& sampling, const Box& box,
                      HostMemory& buffer, const Progress& progress) {
  const Resampling resampling(sampling.shrunk(scan.usable_grid()).size, sampling.stretch, box, sampling.softening);
  return resampling(load_shrunk(tiler, scan, sampling, resampling.needed(), buffer, progress));
}

Floats load_cubes(const Tiler& tiler, const Scan& scan, const Sampling& sampling, const Box& box,
                  const Progress& progress) {
  HostMemory buffer;
  if (sampling.stretch == Double3::all(1)) return load_shrunk(tiler, scan, sampling, box, buffer, progress);
  // In pieces, since the image may be larger before it is resampled.
  const Double3 growth = greater(sampling.stretch, Double3::all(1));
  const Int3 piece_size = choose_tile(box.size, 8, [&](Int3 size) {
    return 8 * count(((size + 4).as<double>() * growth).as<int>()) <= 2 * tiler.buffer_bytes() || greatest(size) <= 8;
  });
  return load_pieces(tiler.device(), box, piece_size, progress, [&](const Box& piece, const Progress& own) {
    return load_resampled(tiler, scan, sampling, piece, buffer, own);
  });
}

}  // namespace

Sampling Sampling::coarser(int levels) const {
  if (levels == 0) return *this;
  Sampling result{shrink, stretch * double(1 << levels), 0, softening, lacks_background, lacks_pattern};
  // Averaging is quick, but would let fine texture alias. So the last halving is left to the cubic.
  for (int axis = 0; axis < 3; ++axis) {
    for (; result.stretch[axis] >= 3; result.stretch[axis] /= 2) result.shrink[axis] *= 2;
  }
  return result;
}

double finest_spacing(const Grid& grid) {
  double finest = greatest(grid.spacing());
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] > 1) finest = std::min(finest, grid.spacing()[axis]);
  }
  return finest;
}

PairSampling PairSampling::choose(const Grid& fixed, Grid moving, double detail, const Tuning& tuning,
                                  double magnification) {
  moving.physical_from_index.linear = moving.physical_from_index.linear * (1 / magnification);
  // Voxels finer than the other volume's would find nothing to match.
  const double own = finest_spacing(fixed), other = finest_spacing(moving);
  double spacing = other > own * (1 + tuning.moving_tolerance) ? other : own;
  // A whole factor averages voxels, with no interpolation between them.
  const bool is_averaged = detail >= tuning.oversampled_detail * spacing;
  if (is_averaged) spacing *= std::round(detail / spacing);
  for (const Grid& grid : {fixed, moving}) {
    const auto voxels = double(greater<std::int64_t>(grid.voxels(), 1 << 16));
    const double affordable =
        clamped<double>(tuning.cheap_working_voxels, tuning.least_upsampling * voxels, tuning.most_upsampling * voxels);
    while (cubes_in(grid, spacing) > affordable) spacing *= 1.05;
  }
  return {spacing, sampling_for(fixed, spacing, tuning.cube_tolerance),
          sampling_for(moving, spacing, tuning.moving_tolerance), is_averaged};
}

PairSampling PairSampling::choose(const Scan& fixed, const Scan& moving, const Tuning& tuning, double magnification,
                                  double longest_voxel) {
  const double detail = lesser(lesser(fixed.detail(), moving.detail() / magnification), longest_voxel);
  PairSampling sampling = choose(fixed.usable_grid(), moving.usable_grid(), detail, tuning, magnification);
  sampling.fixed.softening = sampling.moving.softening = tuning.slice_softening;
  const auto blur_for = [&](const Scan& scan, const Sampling& own) {
    // Averaging has taken the noise out already.
    if (count(own.shrink) >= 4) return 0;
    return clamped(int(std::ceil((tuning.noisy_correlation - scan.smoothness()) / tuning.noise_blur_step)), 0, 2);
  };
  // Both alike, or their descriptors would differ.
  sampling.fixed.blur = sampling.moving.blur =
      greater(blur_for(fixed, sampling.fixed), blur_for(moving, sampling.moving));
  tbb::parallel_invoke(
      [&] { sampling.fixed.lacks_background = sampling.moving.lacks_background = share_a_rim(fixed, moving, tuning); },
      [&] { sampling.fixed.lacks_pattern = sampling.moving.lacks_pattern = share_camera_pattern(fixed, moving); });
  return sampling;
}

Box voxels_under(const Scan& scan, const Sampling& sampling, const Box& box) {
  const Int3 shrunk = sampling.shrunk(scan.usable_grid()).size;
  const Box wider = box.grown(Int3::all(sampling.blur), sampling.working(scan.usable_grid()).size);
  return before_shrinking(scan, sampling.shrink,
                          Resampling(shrunk, sampling.stretch, wider).needed().grown(Int3::all(1), shrunk));
}

Floats load_working_image(const Tiler& tiler, const Scan& scan, const Sampling& sampling, const Box& box,
                          const Progress& progress) {
  const Box wider = box.grown(Int3::all(sampling.blur), sampling.working(scan.usable_grid()).size);
  return tiler.fetch(smooth(load_cubes(tiler, scan, sampling, wider, progress), sampling.blur),
                     {box.first - wider.first, box.size});
}

}  // namespace volmatch
