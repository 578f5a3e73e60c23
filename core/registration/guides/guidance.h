// What the user knows beside the two volumes. All of it is in the fixed volume's unit.
#pragma once

#include "core/registration/guides/label_map.h"
#include "core/registration/motion/rigid_maps.h"
#include "core/registration/settings.h"

namespace volmatch {

/// Two label maps in which equal labels correspond.
struct LabelPair {
  LabelPair(LabelMap fixed_map, LabelMap moving_map);

  LabelMap fixed, moving;
  /// The place of a label among the structures of each map.
  struct Places {
    std::size_t in_fixed, in_moving;
  };
  /// For each label that both have, in rising order.
  std::vector<Places> shared;
};

/// Two volumes on any grids.
struct SourcePair {
  std::shared_ptr<const VolumeSource> fixed, moving;
};

struct Guidance {
  /// From the fixed volume to the moving one.
  std::vector<PointMatch> landmarks{};
  std::shared_ptr<const LabelPair> labels{};
  /// Each of its structures moves as one rigid body.
  std::shared_ptr<const LabelMap> bodies{};
  /// Further channels that show the same motion.
  std::vector<SourcePair> further{};

  /// Whether it has a say in the fit itself. Bodies are placed afterwards.
  bool steers() const { return !landmarks.empty() || labels || !further.empty(); }
  GuidanceSize size() const { return {int(further.size()), (labels ? 2 : 0) + (bodies ? 1 : 0)}; }
};

}  // namespace volmatch
