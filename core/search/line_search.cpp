#include "core/search/line_search.h"

#include "core/compute/image.h"
#include "core/search/search_stages.h"

namespace volmatch {

void search_by_lines(Executor& executor, const SearchJob& job) {
  const auto [patch, search] = job.windows;
  const Int3 nodes = job.nodes.size;
  const Int3 summed = job.nodes.span() + patch - 1;
  const int step = job.nodes.step;
  const Image<std::uint32_t> along_z(executor, {summed.x, summed.y, nodes.z});
  const Image<std::uint64_t> along_y(executor, {summed.x, nodes.y, nodes.z});
  for (std::int64_t candidate = 0; candidate < count(search); ++candidate) {
    const Int3 displacement = voxel_at(candidate, search) + job.windows.search_first();
    executor.run({summed.x, summed.y, 1},
                 SlideAlongZ{{job.fixed, job.size},
                             {job.moving, job.size},
                             job.nodes.first + job.windows.patch_first(),
                             displacement,
                             patch.z,
                             step,
                             along_z},
                 summed.z);
    executor.run({summed.x, 1, nodes.z}, SlideAlongY{along_z, patch.y, step, along_y}, summed.y);
    executor.run({1, nodes.y, nodes.z}, SlideAlongX{along_y, patch.x, step, job.ranks + candidate, {job.keys, nodes}},
                 summed.x);
    job.progress(double(candidate + 1) / double(count(search)));
  }
}

}  // namespace volmatch
