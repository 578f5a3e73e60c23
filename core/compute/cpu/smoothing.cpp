// Marches along z through a band of rows. Each axis is then one long loop over slices that stay in the cache.
#include "core/compute/smoothing.h"

#include <vector>

#include "core/geometry/grid.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/cpu/smoothing.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volmatch::cpu::HWY_NAMESPACE {
namespace {

/// The compiler vectorises this for each instruction set.
void add_taps(const float* before, const float* middle, const float* after, float scale, int values,
              float* HWY_RESTRICT out) {
  for (int at = 0; at < values; ++at) out[at] = Smooth::taps(before[at], middle[at], after[at]) * scale;
}

void blend(const Smooth& job, const float* unsmoothed, int values, float* HWY_RESTRICT out) {
  for (int at = 0; at < values; ++at) out[at] = job.blended(unsmoothed[at], out[at]);
}

void smooth_slice(const float* in, int width, int rows, float* along_x, float* out) {
  const int last_row = (rows - 1) * width, step_x = lesser(width - 1, 1), step_y = lesser(rows - 1, 1) * width;
  // Straight across the rows' ends, which are then put right.
  if (width > 2) add_taps(in, in + 1, in + 2, 1, rows * width - 2, along_x + 1);
  for (int first = 0, last = width - 1; first <= last_row; first += width, last += width) {
    along_x[first] = Smooth::taps(in[first], in[first], in[first + step_x]);
    along_x[last] = Smooth::taps(in[last - step_x], in[last], in[last]);
  }
  add_taps(along_x, along_x, along_x + step_y, 1, width, out);
  if (rows > 2) add_taps(along_x, along_x + width, along_x + width + width, 1, last_row - width, out + width);
  add_taps(along_x + last_row - step_y, along_x + last_row, along_x + last_row, 1, width, out + last_row);
}

}  // namespace

/// `core` has whole rows. With its halo it is smoothed as if it were the image.
void smooth_box(const Smooth& job, int channel, const Box& core) {
  const Box box = core.grown(Int3::all(job.passes), job.in.size);
  const int width = box.size.x, values = width * box.size.y, slices = box.size.z;
  thread_local std::vector<float> scratch;
  scratch.resize(greater(scratch.size(), std::size_t(values) * (3 * job.passes + 2)));
  const auto buffer = [&](int index) { return scratch.data() + std::ptrdiff_t{index} * values; };
  float *along_x = buffer(0), *handed_on = buffer(1);
  // Each pass takes in a slice, and hands the one before it to the next pass.
  for (int step = 0; step < slices + job.passes; ++step) {
    for (int pass = greater(0, step - slices); pass < job.passes && pass <= step; ++pass) {
      const auto kept = [&](int z) { return buffer(2 + 3 * pass + clamped(z, 0, slices - 1) % 3); };
      const int entering = step - pass, z = entering - 1;
      if (entering < slices) {
        const float* in = pass == 0 ? &job.in(box.first + Int3{0, 0, entering}, channel) : handed_on;
        smooth_slice(in, width, box.size.y, along_x, kept(entering));
      }
      if (z < 0) break;
      if (pass + 1 < job.passes) {
        add_taps(kept(z - 1), kept(z), kept(z + 1), Smooth::kScale, values, handed_on);
      } else if (const int slice = box.first.z + z; slice >= core.first.z && slice < core.end().z) {
        const int skipped = (core.first.y - box.first.y) * width;
        const Int3 first{0, core.first.y, slice};
        float* out = &job.out(first, channel);
        add_taps(kept(z - 1) + skipped, kept(z) + skipped, kept(z + 1) + skipped, Smooth::kScale, core.size.y * width,
                 out);
        if (job.share != 1) blend(job, &job.in(first, channel), core.size.y * width, out);
      }
    }
  }
}

}  // namespace volmatch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volmatch {
namespace cpu {
namespace {

HWY_EXPORT(smooth_box);

void smooth_slabs(const void* any, Int3 extent, int first, int end) {
  const Smooth& job = *static_cast<const Smooth*>(any);
  const int bands = extent.z / job.channels;
  while (first < end) {
    // Slabs that follow each other need no halo between them.
    const int slab = first % extent.y, band = first / extent.y, slabs = lesser(end - first, extent.y - slab);
    const Box core{{0, band % bands * Smooth::kBandRows, slab * Smooth::kSlabSlices},
                   {job.in.size.x, Smooth::kBandRows, slabs * Smooth::kSlabSlices}};
    HWY_DYNAMIC_DISPATCH(smooth_box)(job, band / bands, core.grown({}, job.in.size));
    first += slabs;
  }
}

}  // namespace
}  // namespace cpu

VM_DECLARE_STAGE(Smooth) {
  static StageCode code{"Smooth", cpu::smooth_slabs};
  return code;
}

}  // namespace volmatch
#endif
