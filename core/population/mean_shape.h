// The space in which a population's maps average to nothing (Guimond, Meunier and Thirion, 2000).
//
// The map from a template to a member is taken apart as x ↦ pose(x + deformation(x)). So the deformations all lie in
// the template's frame, however the members are turned.
#pragma once

#include <optional>

#include "core/fields/transform.h"
#include "core/fields/workspace.h"

namespace volmatch {

/// Turns the field of a whole map into its deformation, where it lies.
void remove_pose(Volume& field, const Affine& pose);

struct MemberPose {
  Affine pose;
  /// The pose that the last round gave it, if any.
  std::optional<Affine> earlier;
};

/// The linear map that gives a template the members' mean size and proportions. The first template also gets the mean
/// pose of those that are turned about alike, and later ones keep that. `centre` lies in the template.
Affine mean_pose(const std::vector<MemberPose>& members, Double3 centre);

/// Leads from the next template to the present one.
class MeanShape {
 public:
  /// Both are the members' means. `deformation` is null for a linear model.
  MeanShape(const Workspace& workspace, const Affine& pose, std::shared_ptr<const Volume> deformation);

  /// A member's pose, as seen from the next template.
  Affine next_pose(const Affine& pose) const { return pose * mean_pose_.inverse(); }
  /// A member's deformation, which acts before its `next_pose`. `deformation` is null for a linear model.
  Transform next_deformation(std::shared_ptr<const Volume> deformation) const;
  /// How far the brighter parts of the present template move to become the next, in its voxels, as a root mean square.
  double movement(const Volume& present) const;

 private:
  Affine mean_pose_;
  std::shared_ptr<const Volume> mean_deformation_, inverse_;
};

struct PosedGrid {
  Grid grid;
  /// From the template to the member.
  Affine pose;
};

/// The members' own grid if they share one. Otherwise it has the physical axes and their median spacing, and holds what
/// at least half of them show.
Grid template_grid(const std::vector<PosedGrid>& members);

}  // namespace volmatch
