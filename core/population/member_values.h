// Brings the values of a population's volumes to one scale, whatever their units.
#pragma once

#include "core/compute/view.h"
#include "core/fields/transform.h"
#include "core/value_statistics.h"

namespace volmatch {

/// A volume whose padding counts as missing.
struct PaddedVolume {
  const Volume& volume;
  double padding = kMissing;
};

/// Where a volume's values lie. Anchoring them at the darkest keeps a constant background the same in all volumes, so
/// that no edge arises where one of them ends.
struct ValueScale {
  double darkest = 0;
  /// How far above that they are on average.
  double brightness = 1;
};

struct MemberValues {
  /// Both over the places that the template and the volume share.
  ValueScale of_template, own;
  double correlation = 0;

  /// `map` leads from the template to the member.
  static MemberValues measure(const PaddedVolume& mean, const PaddedVolume& member, const Transform& map);
};

/// value ↦ gain · value + offset.
struct ValueMap {
  double gain = 1, offset = 0;
};

/// The scale of the median member.
struct CommonScale {
  double darkest;
  /// For each member.
  std::vector<ValueMap> maps;

  explicit CommonScale(const std::vector<MemberValues>& members);
};

/// As floats.
Volume rescaled(const PaddedVolume& member, const ValueMap& map);

/// For floats. A spline overshoots at edges, and would give a template values that no member has.
void clamp_values(Volume& volume, ValueRange range);

}  // namespace volmatch
