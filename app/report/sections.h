// Cuts through a registration along the physical axes, as the report shows them.
#pragma once

#include <vector>

#include "app/library/registration.h"
#include "core/fields/section_stages.h"
#include "core/fields/workspace.h"

namespace volmatch::report {

/// Evenly spaced parallel planes that span the fixed volume, with square pixels.
struct Stack {
  /// The physical axis that it cuts, and the directions of a picture's rows and columns.
  int normal;
  Double3 right, down;
  int width, height;
  double pixel;
  /// As many planes as the volume has voxels that way.
  int most_planes;
  /// The vectors of a section are this many pixels apart.
  double node_pitch;
  int columns, rows;

  /// JPEG codes blocks of 8 rows, and the layers must not share one.
  int layer_height() const { return divide_up(height, 8) * 8; }
};

struct Section {
  double position;
  /// The layers, one below the other, each from 0 to 255 over its range.
  std::vector<std::uint8_t> pixels;
  /// Right and down for each node, in tenths of a pixel, less the mean displacement.
  std::vector<int> vectors;
};

/// Its arguments must outlive it. It draws on the CPU if the volumes do not fit into the workspace.
class Sectioner {
 public:
  Sectioner(const Workspace& workspace, const RegistrationInputs& inputs, const Registration& result);

  Stack stack(int normal) const;
  /// `share` runs from 0 to 1 through the volume.
  Section cut(const Stack& stack, double share) const;

  ValueRange displacement_range() const { return displacement_; }
  /// The Jacobian's layer is logarithmic, from 1 over this to this.
  double jacobian_limit() const { return jacobian_limit_; }
  Double3 mean_displacement() const { return mean_; }

 private:
  const RegistrationInputs& inputs_;
  const Registration& result_;
  Double3 low_, high_;
  ValueRange fixed_window_, moving_window_, displacement_;
  double jacobian_limit_;
  Double3 mean_;
  std::unique_ptr<Executor> cpu_;
  Executor* executor_;
  /// Fixed, moving, confidence and field.
  std::vector<StagedBox> staged_;
};

}  // namespace volmatch::report
