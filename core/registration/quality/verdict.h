// Whether two volumes matched, and on what grounds.
#pragma once

#include <vector>

#include "core/message.h"
#include "core/registration/pose/pose.h"
#include "core/registration/quality/texture.h"

namespace volmatch {

/// What the score of a match is made of.
struct Signs {
  /// Under a field that is too smooth to have been fitted to it.
  Testimony texture{};
  /// How many times better the pose fits than the best other one. Empty if no pose was sought for what is judged.
  std::optional<double> margin{};
  /// Of the pose, from the start.
  double turn_degrees = 0;

  /// A logistic regression's log odds that the volumes match, shifted so that a match has at least 0.
  double score(const Tuning& tuning) const;
};

/// A quantity that the verdict rests on. It passes if it reaches its limit.
struct Check {
  const char* name;
  double value, limit;

  bool passes() const { return value >= limit; }
};

struct Verdict {
  /// About 0 for unrelated volumes and 1 for equal ones. Before is in the headers' pose.
  double similarity_before = 0, similarity_after = 0;
  /// The share of the overlap's structure where the confidence is near 0.
  double unsupported = 0;
  /// Both are empty if a volume is constant, or the two are equal.
  std::optional<Signs> signs{};
  std::vector<Check> checks{};
  /// Empty if they matched.
  Message failure{};

  bool matched() const { return failure.empty(); }
};

/// How many times better than any other the pose fits, up to the most that counts. Empty if it was not sought.
std::optional<double> margin_of(const FoundPose& pose, const Tuning& tuning);

/// The texture sign, where the voxels of `region` lie.
Testimony weigh_texture(const ImagePair& pair, const Deformation& fitted, const Grid& region);

/// Sets the signs, the checks and the failure.
Verdict judge(const Signs& signs, const FoundPose& pose, const Tuning& tuning);

/// Lets a fit pass that the images did not, if it has brought the labels onto each other. Structures that each move by
/// themselves show no texture and agree on no pose. `overlaps` are NaN where they are not known.
void accept_by_labels(std::span<const double> overlaps, const Tuning& tuning, Verdict& verdict);

/// Whether the field is better than the pose alone. It can follow shading, or what PET and CT do not share.
bool is_field_proven(const ImagePair& pair, const FoundPose& pose, const Deformation& start, const Deformation& fitted,
                     bool is_precise);

}  // namespace volmatch
