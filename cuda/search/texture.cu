#include "cuda/for_each.cuh"
#include "cuda/search/texture.cuh"

namespace volmatch::cuda {
namespace {

struct WriteQuads {
  View<const std::uint16_t> volume;
  cudaSurfaceObject_t surface;

  __device__ void operator()(Int3 texel) const {
    const auto voxel = [&](int index) { return volume.nearest({4 * (texel.x - 1) + index, texel.y, texel.z}); };
    surf3Dwrite(ushort4{voxel(0), voxel(1), voxel(2), voxel(3)}, surface, texel.x * 8, texel.y, texel.z);
  }
};

struct WriteByteVoxels {
  View<const ByteVoxel> volume;
  cudaSurfaceObject_t surface;

  __device__ void operator()(Int3 texel) const {
    const auto& words = volume(texel).words;
    surf3Dwrite(uint4{words[0], words[1], words[2], words[3]}, surface, texel.x * 16, texel.y, texel.z);
  }
};

template <class Writer>
__global__ void fill_texture(const __grid_constant__ ForEach<Writer> job, std::int64_t first_block) {
  job.run_thread(first_block);
}

}  // namespace

void Texture::load(Launcher& launcher, View<const std::uint16_t> volume) {
  reshape({divide_up(volume.size.x, 4) + 2, volume.size.y, volume.size.z}, cudaCreateChannelDesc<uint2>());
  for_each(launcher, fill_texture<WriteQuads>, WriteQuads{volume, surface_}, {texels_});
}

void Texture::load(Launcher& launcher, View<const ByteVoxel> volume) {
  reshape(volume.size, cudaCreateChannelDesc<uint4>());
  for_each(launcher, fill_texture<WriteByteVoxels>, WriteByteVoxels{volume, surface_}, {texels_});
}

void Texture::reset() {
  if (array_ == nullptr) return;
  cudaDestroyTextureObject(std::exchange(texture_, 0));
  cudaDestroySurfaceObject(std::exchange(surface_, 0));
  cudaFreeArray(std::exchange(array_, nullptr));
}

void Texture::reshape(Int3 texels, const cudaChannelFormatDesc& format) {
  const int texel_bits = format.x + format.y + format.z + format.w;
  if (texture_ != 0 && texels == texels_ && texel_bits == texel_bits_) return;
  reset();
  texels_ = texels;
  texel_bits_ = texel_bits;
  check(cudaMalloc3DArray(&array_, &format, make_cudaExtent(texels.x, texels.y, texels.z), cudaArraySurfaceLoadStore),
        "allocating a 3D texture");
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array_;
  check(cudaCreateSurfaceObject(&surface_, &resource), "creating a 3D surface");
  cudaTextureDesc sampling{};
  for (auto& mode : sampling.addressMode) mode = cudaAddressModeClamp;
  check(cudaCreateTextureObject(&texture_, &resource, &sampling, nullptr), "creating a 3D texture");
}

}  // namespace volmatch::cuda
