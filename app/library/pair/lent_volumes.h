// The inputs of a registration that are no files. For each of these, `PairFiles` holds only what messages call it.
#pragma once

#include "app/library/jobs/transform_input.h"
#include "app/library/pair/pair_files.h"

namespace volmatch {

struct LentVolumes {
  using Voxels = std::shared_ptr<const io::LentVolume>;
  Voxels fixed{}, moving{}, fixed_mask{}, moving_mask{}, fixed_labels{}, moving_labels{}, bodies{};
  /// It may be shorter than `PairFiles::also`, whose other entries are then files.
  std::vector<Voxels> also{};
  std::optional<std::vector<Double3>> fixed_points{}, moving_points{};
  /// `PairFiles` has no name for this one.
  std::shared_ptr<const HeldTransform> initial{};

  /// In the order of `PairFiles::volumes`.
  std::vector<Input> inputs_with(const PairFiles& files) const {
    std::vector<Voxels> voxels{fixed, moving, fixed_mask, moving_mask, fixed_labels, moving_labels, bodies};
    voxels.insert(voxels.end(), also.begin(), also.end());
    std::vector<Input> inputs;
    for (const Path& file : files.volumes())
      inputs.emplace_back(file, inputs.size() < voxels.size() ? voxels[inputs.size()] : nullptr);
    return inputs;
  }
};

}  // namespace volmatch
