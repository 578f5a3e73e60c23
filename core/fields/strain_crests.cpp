#include "core/fields/strain_crests.h"

#include <utility>

#include "core/fields/sampling.h"

namespace volmatch {
namespace {

/// In voxels. A ramp's width is its jump over its steepest slope: 3 for a linear one of 3 voxels.
constexpr float kLeastJump = 0.5F, kWidestRamp = 4;
/// A flank's slope is the mean over so many voxels.
constexpr int kFlankLength = 3;
/// As shares of the crest's height. They keep the ripples of a rough field, as between two subjects, from counting.
constexpr float kMostScatter = 0.3F, kMostStray = 0.3F, kMostFlankDifference = 0.4F;
/// Between the first guess of the normal, along which the flanks lie, and the one that the slopes give.
constexpr float kLeastCosine = 0.8F;

float norm(const Mat3<float>& m) { return std::sqrt(dot(m.x, m.x) + dot(m.y, m.y) + dot(m.z, m.z)); }

Int3 along(Int3 at, Float3 normal, int distance) {
  const Float3 way = normal * float(distance);
  // std::round would be a call.
  const auto rounded = [](float value) { return int(value + std::copysign(0.49999997F, value)); };
  return at + Int3{rounded(way.x), rounded(way.y), rounded(way.z)};
}

/// Sets the crest's height and corrects its normal. `voxel` is a voxel's length across it.
bool is_jump(Crest& crest, const Mat3<float>& slope, Float3 jump, float voxel) {
  const float size = length(jump);
  const Mat3<float> rise = slope - (crest.flanks[0] + crest.flanks[1]) * 0.5F,
                    change = crest.flanks[1] - crest.flanks[0];
  const Float3 way = jump / size, steepness = rise.transposed() * way;
  // On a ramp the field changes only in the direction of the jump.
  const float stray = norm(rise - Mat3<float>{way * steepness.x, way * steepness.y, way * steepness.z});
  const Float3 guess = std::exchange(crest.normal, steepness / length(steepness));
  // Above both flanks, or it is only the border between two strains.
  const float height = crest.height = length(steepness) - std::abs(dot(way, change * crest.normal)) / 2;
  // Central differences make even a step two voxels wide, so a ramp of less than one is a spike.
  return size >= kLeastJump * voxel && size >= height && size <= kWidestRamp * height &&
         dot(crest.normal, guess) >= kLeastCosine && crest.scatter <= kMostScatter * height &&
         stray <= kMostStray * height && norm(change) <= kMostFlankDifference * height;
}

}  // namespace

float Crest::excess(const Mat3<float>& slope) const { return lesser(norm(slope - flanks[0]), norm(slope - flanks[1])); }

CrestFinder::CrestFinder(const Volume& field, const Regions* regions)
    : slope_{whole<Float3>(field),
             {regions != nullptr ? whole<std::uint16_t>(regions->numbers) : Window<const std::uint16_t>()},
             {}},
      axes_(field.grid.physical_from_index.linear.as<float>()),
      spacing_(field.grid.spacing().as<float>()) {}

bool CrestFinder::has_flanks(Int3 at, Float3 normal) const {
  constexpr int kEnd = kFlankDistance + kFlankLength - 1;
  return region(along(at, normal, kEnd)) == region(at) && region(along(at, normal, -kEnd)) == region(at);
}

/// Nothing for most voxels, and at little cost: their slope is that over a longer way.
std::optional<Float3> CrestFinder::likely_normal(Int3 at) const {
  constexpr int kReach = 4;
  constexpr float kLeastRise = kLeastJump / kWidestRamp - kLeastJump / (2 * kReach);
  const Window<const Float3>& field = slope_.field;
  const auto slope_over = [&](int reach) {
    if (field.holds(at - reach, at + reach)) return slope_.differences(at, reach) * (0.5F / float(reach));
    Mat3<float> slope;
    for (int axis = 0; axis < 3; ++axis) {
      const int back = lesser(reach, at[axis]), forth = lesser(reach, field.size[axis] - 1 - at[axis]);
      const Int3 step = Int3::unit(axis);
      slope[axis] = (field(at + step * forth) - field(at - step * back)) * (1 / float(greater(back + forth, 1)));
    }
    return slope;
  };
  const Mat3<float> rise = slope_over(1) - slope_over(kReach);
  const Float3 squares{dot(rise.x, rise.x), dot(rise.y, rise.y), dot(rise.z, rise.z)};
  if (!(greatest(squares) > squared(0.5F * kLeastRise * least(spacing_)))) return {};
  const int steepest = squares.x == greatest(squares) ? 0 : squares.y == greatest(squares) ? 1 : 2;
  const Float3 normal = rise.transposed() * rise[steepest];
  return std::isnormal(length(normal)) ? std::optional(normal / length(normal)) : std::nullopt;
}

std::optional<Crest> CrestFinder::crest_at(Int3 at) const {
  const std::optional<Float3> normal = region(at) != 0 ? likely_normal(at) : std::nullopt;
  if (!normal || !has_flanks(at, *normal)) return {};
  Crest crest{at, *normal, {}, 0, 0};
  Float3 jump;
  for (const int side : {0, 1}) {
    const int sign = 2 * side - 1;
    Mat3<float> slopes[kFlankLength], sum = Mat3<float>::diagonal({});
    for (int index = 0; index < kFlankLength; ++index) {
      const Int3 place = along(at, *normal, sign * (kFlankDistance + index));
      if (region(place) != region(at)) return {};
      sum = sum + (slopes[index] = slope(place));
    }
    crest.flanks[side] = sum * (1.0F / kFlankLength);
    crest.scatter += norm(slopes[0] - slopes[kFlankLength - 1]) / 2;
    // Each side is continued to the crest.
    const Int3 foot = along(at, *normal, sign * kFlankDistance);
    jump += (slope_.field(foot) + crest.flanks[side] * (at - foot).as<float>()) * float(sign);
  }
  return is_jump(crest, slope(at), jump, length(axes_ * *normal)) ? std::optional(crest) : std::nullopt;
}

}  // namespace volmatch
