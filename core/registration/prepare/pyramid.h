// A scan's working image at halving resolutions, with its noise floors and descriptors. Each is made when first asked
// for, and kept.
#pragma once

#include <tbb/task_group.h>

#include <deque>
#include <map>
#include <optional>

#include "core/registration/prepare/contrast.h"
#include "core/registration/prepare/describe.h"
#include "core/registration/prepare/sampling.h"

namespace volmatch {

class Pyramid {
 public:
  /// `scan` must outlive it. `progress` is told while that is read, or else `at_hand`: the same scan with its voxels on
  /// the device.
  Pyramid(Tiler tiler, const Scan& scan, const Sampling& sampling, const Tuning& tuning, const Progress& progress = {},
          const Scan* at_hand = nullptr)
      : Pyramid(std::move(tiler), scan, sampling, tuning, {{}, sampling.working(scan.usable_grid()).size}, {}, progress,
                at_hand) {}
  /// Of a box of the working image. Its first levels have the `given` contrasts in place of their own.
  Pyramid(Tiler tiler, const Scan& scan, const Sampling& sampling, const Tuning& tuning, const Box& box,
          std::vector<Contrast> given, const Progress& progress = {}, const Scan* at_hand = nullptr);
  Pyramid(Pyramid&&) = delete;
  /// Its tasks throw nothing, though the destructor of their group says that it may.
  ~Pyramid() noexcept { selecting_.wait(); }

  const Tiler& tiler() const { return tiler_; }
  const Sampling& sampling() const { return sampling_; }
  /// Its voxels are 2^level of the finest.
  Grid grid(int level) const { return grid_.scaled(Double3::all(1 << level)); }
  Int3 size(int level) const { return Box{{}, grid_.size}.coarser(level).size; }
  /// The finest level with at most so many voxels.
  int first_level_within(double voxels) const {
    int level = 0;
    while (double(count(size(level))) > voxels) ++level;
    return level;
  }

  /// The side of a working voxel.
  double spacing() const { return finest_spacing(grid_); }
  /// Values below this are air, or whatever else is darkest.
  float air() const { return scan_.air(); }

  /// The dark end of the usual range, which stands for no signal.
  float darkest() const { return scan_.intensity_map().low + 1; }

  /// In the store.
  Floats whole(int level) const;
  /// On the device.
  Floats read(int level, const Box& box) const;
  Floats read(int level) const { return read(level, {{}, size(level)}); }
  /// Has other threads work out the contrasts down to `level`, while this one keeps the device busy.
  void begin_contrasts(int level) const;
  const Contrast& contrast_at(int level) const;
  float contrast(int level) const { return contrast_at(level).overall; }
  float subject_contrast(int level) const { return contrast_at(level).in_subject; }

  /// Of an image with the contrast of `level`: sharp ones for refinement if `pooling` is 0, and else wider ones for
  /// searches, averaged over 2^pooling voxels.
  Descriptors describe(const Floats& image, int level, int pooling) const;
  DescriptorSlab describe_slab(const Floats& image, int level, Slices slices) const;
  /// Those of the whole level, in the store. `pooling` is at least 1.
  Descriptors descriptors(int level, int pooling) const;

 private:
  struct Level {
    Floats image;  ///< In the store. On the host, the finest is kept only in place of a large source.
    std::optional<ContrastSample> sample{};
    Contrast contrast{};  ///< From the sample, once `selecting_` is done.
  };
  Level& at(int level) const;
  Floats load(const Scan& scan, const Box& box, const Progress& progress = {}) const;

  Tiler tiler_;
  const Scan& scan_;
  Sampling sampling_;
  Tuning tuning_;
  Grid grid_;
  Int3 first_;
  std::vector<Contrast> given_;
  mutable std::deque<Level> levels_;
  mutable std::map<int, Descriptors> descriptors_;
  mutable tbb::task_group selecting_;
};

}  // namespace volmatch
