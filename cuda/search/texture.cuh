// A volume as a 3D texture, whose hardware clamps every index to the volume.
#pragma once

#include "cuda/launcher.cuh"

namespace volmatch::cuda {

/// A texel holds four 16-bit voxels along x, for a quarter of the fetches, or one ByteVoxel. Before and after each
/// row of 16-bit voxels stands a texel filled with the row's end, so that clamping texels also clamps voxels.
class Texture {
 public:
  Texture() = default;
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;
  ~Texture() { reset(); }

  void load(Launcher& launcher, View<const std::uint16_t> volume);
  void load(Launcher& launcher, View<const ByteVoxel> volume);
  void reset();
  cudaTextureObject_t object() const { return texture_; }

 private:
  void reshape(Int3 texels, const cudaChannelFormatDesc& format);

  Int3 texels_;
  int texel_bits_ = 0;
  cudaArray_t array_ = nullptr;
  cudaTextureObject_t texture_ = 0;
  cudaSurfaceObject_t surface_ = 0;
};

/// The coordinate of the texel with the four voxels from x = 4 · quad, two a word with the first in the low half.
__device__ inline float texel_of_quad(int quad) { return float(quad + 1); }

}  // namespace volmatch::cuda
