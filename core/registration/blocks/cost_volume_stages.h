// Block matching that keeps every node's whole SAD cost volume. A node is a cell of 2×2×2 pooled descriptors.
// Cost volumes have the size (candidates, nodes along x, nodes along y and z).
#pragma once

#include "core/compute/stage.h"
#include "core/compute/team.h"
#include "core/registration/prepare/descriptor.h"
#include "core/registration/terms/normal_equations.h"
#include "core/registration/warp/between_nodes.h"

namespace volmatch {

constexpr std::uint16_t kUnknownCost = 0xFFFF;
constexpr int kCandidateBits = 12;

struct CellCosts {
  View<const ByteVoxel> fixed, moving;  ///< Both have even sizes, and `moving` has the search's border.
  const int* offsets;                   ///< In `moving`, for each candidate.
  View<std::uint16_t> costs;

  VM_INLINE void operator()(Int3 at) const {
    const int rows = fixed.size.y / 2;
    const Int3 cell{at.y, at.z % rows, at.z / rows};
    const int offset = offsets[at.x];
    DifferenceSum sum;
    VM_UNROLL
    for (int member = 0; member < 8; ++member)
      sum.add(fixed(cell_member(cell, member)), (&moving(cell_member(cell, member)))[offset]);
    costs(at) = sum.is_missing() ? kUnknownCost : std::uint16_t(sum.total());
  }
};

/// An unknown candidate costs `share` of the way from the least to the mean of the node's others. A node that is itself
/// unknown has no say. The first candidate is the node's own place.
struct SettleUnknownCosts {
  static constexpr bool kByTeam = true;
  View<std::uint16_t> costs;
  float share;

  VM_INLINE void operator()(Int3 node) const {
    const int candidates = costs.size.x;
    std::uint16_t* own = &costs({0, node.x, node.y});
    int sum = 0, known = 0, lowest = kUnknownCost;
    for (int index = Team::member(); index < candidates; index += Team::kSize) {
      sum += own[index] == kUnknownCost ? 0 : own[index];
      known += own[index] == kUnknownCost ? 0 : 1;
      lowest = lesser<int>(lowest, own[index]);
    }
    known = Team::sum(known);
    if (known == candidates) return;
    // Only the first member reads the first cost, since it may be about to change it.
    const bool has_say = Team::sum(int(Team::member() == 0 && own[0] != kUnknownCost)) != 0;
    sum = Team::sum(sum);
    lowest = Team::least(lowest);
    const int mean = sum / greater(known, 1);
    const auto neutral = std::uint16_t(has_say ? lowest + int(float(mean - lowest) * share) : 0);
    for (int index = Team::member(); index < candidates; index += Team::kSize) {
      own[index] = has_say && own[index] != kUnknownCost ? own[index] : neutral;
    }
  }
};

/// A weighted mean of two cost volumes.
struct MixCosts {
  View<const std::uint16_t> first, second;
  int second_share;  ///< Of 256.
  View<std::uint16_t> out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out(at) = std::uint16_t((first(at) * (256 - second_share) + second(at) * second_share + 128) >> 8);
  }
};

/// Widens the template: smooths the costs with [1 2 1] across the nodes along one axis.
struct SmoothCosts {
  View<const std::uint16_t> in;
  Int3 nodes;
  Int3 step;
  View<std::uint16_t> out;

  VM_INLINE void operator()(Int3 at) const {
    const Int3 node{at.y, at.z % nodes.y, at.z / nodes.y};
    const auto cost = [&](Int3 other) { return in({at.x, other.x, other.z * nodes.y + other.y}); };
    const auto sum =
        std::uint16_t(cost(greater(node - step, Int3{})) + cost(lesser(node + step, nodes - 1)) + 2 * in(at) + 2);
    out(at) = sum >> 2;
  }
};

/// The distinctness: how far a node's best cost lies below its mean: nothing in flat places.
struct RateCosts {
  static constexpr bool kByTeam = true;
  View<const std::uint16_t> costs;
  FloatsOut out;

  VM_INLINE void operator()(Int3 node) const {
    const std::uint16_t* own = &costs({0, node.x, node.z * out.size.y + node.y});
    int sum = 0, lowest = kUnknownCost;
    for (int index = Team::member(); index < costs.size.x; index += Team::kSize) {
      sum += own[index];
      lowest = lesser<int>(lowest, own[index]);
    }
    const float distinctness = float(Team::sum(sum)) / float(costs.size.x) - float(Team::least(lowest));
    if (Team::member() == 0) out(node) = distinctness;
  }
};

/// What follows from the usual distinctness, for each round along x. The host then need not wait for that.
struct ScaleRounds {
  static constexpr int kLeastWeight = 0, kCoupling = 1, kUsual = 2, kChannels = 3;
  FloatsIn weighted_sums;
  float least_weight, first_coupling, coupling_growth;
  FloatsOut out;

  VM_INLINE void operator()(Int3 round) const {
    double weights = 0, values = 0;
    for (Int3 at; at.x < weighted_sums.size.x; ++at.x) weights += weighted_sums(at, 0), values += weighted_sums(at, 1);
    const float usual = weights > 0 ? float(values / weights) : 0;
    float coupling = round.x > 0 ? first_coupling * usual : 0;
    for (int before = 1; before < round.x; ++before) coupling *= coupling_growth;
    out(round, kLeastWeight) = least_weight * usual;
    out(round, kCoupling) = coupling;
    out(round, kUsual) = usual;
  }
};

/// Picks the candidate with the least cost + coupling · (its distance from the neighbours' choice)². Choices are
/// stored as (weight · displacement, weight), so that smoothing them gives a weighted mean.
struct ChooseCandidate {
  static constexpr bool kByTeam = true;
  View<const std::uint16_t> costs;
  FloatsIn candidates;  ///< Three channels, shortest first.
  FloatsIn distinctness, smoothed, scales;
  int round;
  FloatsOut choices;

  VM_INLINE void operator()(Int3 node) const {
    const std::uint16_t* own = &costs({0, node.x, node.z * choices.size.y + node.y});
    const float coupling = scales({round, 0, 0}, ScaleRounds::kCoupling);
    const Float3 pull = coupling > 0 ? smoothed.vector(node) / smoothed(node, 3) : Float3{};
    int best = std::numeric_limits<int>::max();
    for (int index = Team::member(); index < costs.size.x; index += Team::kSize) {
      const Float3 apart = candidates.vector({index, 0, 0}) - pull;
      const float total = lesser(4 * (float(own[index]) + coupling * dot(apart, apart)), 500'000.0F);
      best = lesser(best, int(total) << kCandidateBits | index);
    }
    best = Team::least(best);
    if (Team::member() != 0) return;
    const float weight = distinctness(node) + scales({round, 0, 0}, ScaleRounds::kLeastWeight);
    choices.set_vector(node, candidates.vector({best & ((1 << kCandidateBits) - 1), 0, 0}) * weight);
    choices(node, 3) = weight;
  }
};

/// Adds to the choices, in place, the displacement that some NormalEquations ask for, with their curvature as its say.
struct AddAnchors {
  FloatsIn equations, scales;
  float weight;
  FloatsOut choices;

  VM_INLINE void operator()(Int3 node) const {
    const NormalEquations own = NormalEquations::load(equations, node);
    // Blank images have no usual distinctness.
    const float say = weight * greater(scales({}, ScaleRounds::kUsual), 1e-3F);
    choices.set_vector(node, choices.vector(node) + own.force * (2 * say));
    choices(node, 3) += own.curvature.trace() * (say / 3);
  }
};

/// The weighted mean that smoothed choices stand for, in nodes. It is zero if no node has a say.
struct MeanChoice {
  FloatsIn smoothed;
  FloatsOut out;

  VM_INLINE void operator()(Int3 node) const {
    const float weight = smoothed(node, 3);
    out.set_vector(node, smoothed.vector(node) / (weight == 0 ? 1 : 2 * weight));
  }
};

/// Follows the update, then the field that the moving image was warped with.
struct ComposeUpdate {
  FloatsIn update, field;
  FloatsOut out;

  VM_INLINE void operator()(Int3 node) const {
    out.set_vector(node, update.vector(node) + vector_between_nodes(field, node.as<float>() + update.vector(node)));
  }
};

/// Takes the second field unless the first is clearly better, by smoothed CompareDescriptors.
struct TakeBetterField {
  FloatsIn first, first_differences, second, second_differences;
  float margin;
  FloatsOut out;

  VM_INLINE void operator()(Int3 node) const {
    const auto gain = [&](FloatsIn differences) { return differences(node, 1) - differences(node, 0); };
    const bool is_better = gain(second_differences) > gain(first_differences) - margin * first_differences(node, 1);
    out.set_vector(node, is_better ? second.vector(node) : first.vector(node));
  }
};

VM_STAGE(CellCosts);
VM_STAGE(SettleUnknownCosts);
VM_STAGE(MixCosts);
VM_STAGE(AddAnchors);
VM_STAGE(SmoothCosts);
VM_STAGE(RateCosts);
VM_STAGE(ScaleRounds);
VM_STAGE(ChooseCandidate);
VM_STAGE(MeanChoice);
VM_STAGE(ComposeUpdate);
VM_STAGE(TakeBetterField);

}  // namespace volmatch
