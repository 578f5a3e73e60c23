#include "core/registration/schedule.h"

#include "core/compute/filters.h"
#include "core/registration/blocks/block_matching.h"
#include "core/registration/pose/prealign.h"
#include "core/registration/precision/precision.h"
#include "core/registration/refine/refinement.h"

namespace volmatch {
namespace {

Int3 level_size(Int3 finest, int level) { return level_grid(Grid{finest}, level).size; }

/// The first that has at most 40 voxels a side.
int coarsest_level(Int3 size) {
  int level = 1;
  while (greatest(level_size(size, level)) > 40) ++level;
  return level;
}

std::vector<BlockLevel> block_levels(Int3 size, const RegistrationSettings& settings) {
  std::vector<BlockLevel> levels;
  const auto add = [&](int level, int radius) {
    const Int3 search = searchable(settings.search.value_or(Int3::all(2 * radius + 1)), size);
    levels.push_back({level, {settings.patch.value_or(Int3::all(6)), search}, settings.smoothness});
  };
  // Organs that slide are lost at the coarsest level, so the levels below it still search widely.
  const int top = coarsest_level(size);
  add(top, clamped(greatest(level_size(size, top)) / 5, 5, 7));
  for (int level = top - 1; level >= 1; --level) add(level, level > 1 ? 4 : 2);
  return levels;
}

}  // namespace

Deformation register_whole(const ImagePair& pair, const RegistrationSettings& settings, bool is_final,
                           const Progress& progress) {
  Deformation deformation{prealign(pair, settings.initial, progress.part(0, 0.15))};
  const Int3 size = pair.fixed.grid(0).size;
  if (settings.model != Model::kDeformable) {
    for (int level = coarsest_level(size) - 1; level >= 0; --level) {
      deformation.linear = refine_linear(pair, level, level > 0 ? 12 : 8, settings.model, deformation.linear);
    }
    deformation.linear = refine_linear_precisely(pair, settings.model, deformation.linear);
    return deformation;
  }
  const std::vector<BlockLevel> levels = block_levels(size, settings);
  for (std::size_t index = 0; index < levels.size(); ++index) {
    match_blocks(pair, levels[index], deformation);
    progress.part(0.15, 0.3).step(index, levels.size())(1);
  }
  deformation.stiffness = choose_stiffness(pair, deformation);
  refine_from(pair, 1, settings.smoothness, is_final, deformation, progress.part(0.3, 1));
  return deformation;
}

void refine_from(const ImagePair& pair, int level, float smoothness, bool is_final, Deformation& deformation,
                 const Progress& progress) {
  for (; level > 0; --level) refine_field(pair, level, smoothness, deformation, {});
  refine_field(pair, 0, smoothness, deformation, progress.part(0.1, 0.8));
  if (is_final) refine_precisely(pair, smoothness, deformation);
  progress(1);
}

std::int64_t bytes_to_refine(Int3 fixed, Int3 moving) {
  // Nodes and pyramid levels round their sizes up, which counts in thin volumes. The rest is bytes a voxel, as
  // measured.
  const std::int64_t nodes = count(halved(fixed));
  const std::int64_t moving_pyramid = 4 * count(moving) + 6 * count(halved(moving));
  const std::int64_t describing = 44 * count(fixed) + 60 * nodes;
  const std::int64_t solving = 20 * count(fixed) + 170 * nodes;
  const std::int64_t polishing = 20 * count(fixed) + 150 * nodes + 8 * count(moving);
  return moving_pyramid + std::max({describing, solving, polishing}) + (128 << 10);
}

std::int64_t bytes_to_register(Int3 fixed, Int3 moving, const RegistrationSettings& settings) {
  std::int64_t costs = 0;
  for (const BlockLevel& block : block_levels(fixed, settings)) {
    const Int3 nodes = level_size(fixed, block.level + 1);
    costs =
        std::max(costs, 4 * count(nodes) * count(block.windows.search) + 16 * count(nodes * 2 + block.windows.search));
  }
  constexpr std::int64_t kPrealignment = 2 << 20;
  return std::max(bytes_to_refine(fixed, moving), 10 * count(fixed) + 5 * count(moving) + costs) + kPrealignment;
}

}  // namespace volmatch
