// The two SAD kernels. Both lower the job's keys, which start at kNoKey, so blocks can share out the candidates.
#pragma once

#include "cuda/launcher.cuh"

namespace volmatch::cuda {

struct TexturePair {
  cudaTextureObject_t fixed, moving;
};

void block_search(Launcher& launcher, const SearchJob& job, TexturePair textures);

/// Whether a warp's columns, the shared memory and the keys can hold this job's template.
bool suits_sliding_kernel(const Launcher& launcher, const SearchJob& job);
void sliding_search(Launcher& launcher, const SearchJob& job, TexturePair textures);

/// The job's fields that kernels read.
struct KernelJob {
  TexturePair textures;
  Windows windows;
  Nodes nodes;
  const std::uint32_t* ranks;
  SearchKey* keys;

  KernelJob(const SearchJob& job, TexturePair textures)
      : textures(textures), windows(job.windows), nodes(job.nodes), ranks(job.ranks), keys(job.keys) {}
};

/// A value for LaunchShape::work that tells apart blocks with different shapes.
inline double shape_signature(Int3 patch, Int3 candidates, int other) {
  const auto packed = [](Int3 size) { return double(offset_of(size, Int3::all(1031))); };
  return packed(patch) + std::sqrt(packed(candidates)) + std::log(double(other));
}

VM_INLINE Int3 unravel(unsigned index, Int3 size) {
  const unsigned row = index / unsigned(size.x);
  const unsigned z = row / unsigned(size.y);
  return {int(index - row * size.x), int(row - z * size.y), int(z)};
}

}  // namespace volmatch::cuda
