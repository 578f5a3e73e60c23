// Whole-image operations on float images of any number of channels.
#pragma once

#include "core/compute/slab.h"
#include "core/geometry/grid.h"

namespace volmatch {

/// The size of the next coarser grid.
inline Int3 halved(Int3 size) { return (size + 1) / 2; }

/// Runs a stage, whose last member is its output, into a new image.
template <class Stage, class T = float, class... Members>
Image<T> make_image(Executor& executor, Int3 size, int channels, const Members&... members) {
  Image<T> image(executor, size, channels);
  executor.run(size, Stage{members..., image});
  return image;
}

/// Each pass adds half a voxel² to the blur's variance.
Floats smooth(const Floats& image, int passes);
/// Frees the image after the first pass.
Floats smooth(Floats&& image, int passes);
/// Goes `share` of the way to the result of one pass.
Floats smooth_partly(const Floats& image, float share);
Floats halve(const Floats& image, float scale = 1);
/// `size` is one whose half is the image's size.
Floats upsample(const Floats& image, Int3 size, float scale = 1);
/// For three channels: `field` plus the upsampled `coarse`.
Floats add_coarse(const Floats& field, const Floats& coarse, float scale);
Floats combine(const Floats& a, float a_scale, const Floats& b, float b_scale);
/// Sets one channel to zero, where it lies.
void clear_channel(const Floats& image, int channel);
/// Lets marks from 0 to 1 reach a voxel further.
Floats widen(const Floats& marks);
/// One sum a channel.
std::vector<double> sum_channels(const Floats& image);
/// Likewise, but they stay on the executor.
Floats channel_sums(const Floats& image);
/// For each x, the sum of the weights and that of the weighted values. They stay on the executor.
Floats weighted_sums(const Floats& values, const Floats& weights, int weight_channel = 0);
/// Of the first channel of `values`.
double weighted_mean(const Floats& values, const Floats& weights, int weight_channel = 0);

/// The values of each of some images in one executor, which is waited for only once.
std::vector<std::vector<float>> download_together(std::span<const Floats> images);

/// Copies `part` into `whole`, from voxel `first` on.
void paste(const Floats& part, const Floats& whole, Int3 first);

/// Replaces each of `slabs`, in their order, by what `make` gives for it. That may read as far as the slab before.
void replace_slabs(const Floats& image, const std::vector<Slices>& slabs,
                   const std::function<Slab<float>(Slices)>& make);

/// Makes a box of the image whose voxels are `stretch` times as long as those of one of `size`, from the same outer
/// corner. The kernel is Catmull and Rom's cubic, widened where the voxels grow. Where they shrink to a third or
/// less, it goes `softening` of the way to a cubic B-spline, which blurs by 0.58 of the original's voxel.
class Resampling {
 public:
  Resampling(Int3 size, Double3 stretch, const Box& box, double softening = 0);
  /// The box of the original that it takes.
  const Box& needed() const { return needed_; }
  Floats operator()(Floats image) const;

 private:
  Int3 size_;
  Double3 stretch_;
  Box box_, needed_;
  double softening_;
};

/// How far a voxel changes the coefficients. What lies further weighs 1e-7, which is a float's rounding.
constexpr int kSplineFilterRadius = 12;
/// The cubic B-spline that passes through the voxels, mirrored at the faces as in ITK. Missing voxels do not spread.
Floats spline_coefficients(const Floats& image);
/// Frees the image after the first axis.
Floats spline_coefficients(Floats&& image);
/// Likewise, in little more memory than the image has.
void replace_by_spline(const Floats& image);

}  // namespace volmatch
