// How much two images, fields or label maps differ.
#pragma once

#include <map>

#include "core/fields/regions.h"
#include "core/fields/tally.h"

namespace volmatch {

struct Difference {
  /// The length of the difference at each voxel that has a value in both.
  Tally distance;
  /// The voxels that are missing in just one of the two.
  std::int64_t one_sided = 0;
};

/// Both have the same size and the same number of components.
Difference difference(const Volume& a, const Volume& b);

/// The field at the voxels of `grid`, and NaN where it does not reach.
Volume field_on_grid(const Volume& field, const Grid& grid);

/// All nine entries of a symmetric tensor that is held as its upper triangle.
Volume full_tensor(const Volume& triangle);

/// Dice's coefficient for each value but 0. Both images have the same size. Throws InputError if a value is not a
/// whole number, or if there are more than kMostLabels.
std::map<long double, double> dice_by_label(const Volume& a, const Volume& b);

/// Whether an image consists of whole numbers in flat regions.
bool looks_like_labels(const Volume& image);

}  // namespace volmatch
