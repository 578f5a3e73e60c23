#include "core/registration/blocks/block_matching.h"

#include "core/compute/filters.h"
#include "core/registration/blocks/cost_volume_stages.h"
#include "core/registration/prepare/descriptor_stages.h"
#include "core/search/candidates.h"

namespace volmatch {
namespace {

// The weight and the coupling are shares of the usual rating.
constexpr float kLeastWeight = 0.02F;
constexpr float kFirstCoupling = 0.005F;
constexpr float kCouplingGrowth = 2.5F;
constexpr int kRounds = 6;

using Costs = Image<std::uint16_t>;

Costs cell_costs(const ImagePair& pair, const BlockLevel& block, const Deformation& deformation,
                 const Candidates& candidates) {
  Executor& executor = pair.executor();
  // Pooled fine descriptors keep small structures that a shrunken image loses.
  const int pooling = lesser(block.level, 3);
  const int image_level = block.level - pooling;
  const Int3 nodes = deformation.field.nodes.size();
  const Int3 border = block.windows.search / 2;
  const auto interleave = [&](const Descriptors& descriptors, Int3 margin) {
    return make_image<InterleaveDescriptors, ByteVoxel>(executor, (nodes + margin) * 2, 1, descriptors, margin,
                                                        DescriptorsIn{});
  };
  const Image<ByteVoxel> fixed = interleave(pair.describe_fixed(image_level, pooling), {});
  const Image<ByteVoxel> moving = interleave(pair.describe_moving(deformation, image_level, pooling), border);

  std::vector<int> offsets;
  for (const Int3 candidate : candidates.by_rank) offsets.push_back(int(offset_of(candidate + border, moving.size())));
  const auto table = Image<int>::uploaded(executor, offsets);
  const Int3 size{int(offsets.size()), nodes.x, nodes.y * nodes.z};
  Costs costs = make_image<CellCosts, std::uint16_t>(executor, size, 1, fixed, moving, table.data());
  executor.run({size.y, size.z, 1}, SettleUnknownCosts{costs}, size.x);
  return costs;
}

Costs widen_template(Costs costs, Int3 nodes, Int3 patch) {
  for (int axis = 0; axis < 3; ++axis) {
    // A cell is two steps wide, and each pass adds a cell on both sides.
    for (int width = 2; width + 2 <= patch[axis]; width += 4) {
      costs = make_image<SmoothCosts, std::uint16_t>(costs.executor(), costs.size(), 1, costs, nodes, Int3::unit(axis));
    }
  }
  return costs;
}

Floats upload_candidates(Executor& executor, const std::vector<Int3>& list) {
  std::vector<float> planes;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Int3 candidate : list) planes.push_back(float(candidate[axis]));
  }
  return Floats::uploaded(executor, planes.data(), {int(list.size()), 1, 1}, 3);
}

}  // namespace

void match_blocks(const ImagePair& pair, const BlockLevel& block, Deformation& deformation) {
  Executor& executor = pair.executor();
  Field& field = deformation.field;
  field = std::move(field).on_level(block.level + 1, pair.fixed);
  const Int3 nodes = field.nodes.size();
  const Candidates candidates(block.windows.search);
  const Costs costs = widen_template(cell_costs(pair, block, deformation, candidates), nodes, block.windows.patch);

  const Floats ratings(executor, nodes);
  executor.run(nodes, RateCosts{costs, ratings}, costs.size().x);
  // The mean over the nodes that have a say: an empty background must not lower it.
  double sum = 0, squares = 0;
  for (const double rating : ratings.download()) {
    sum += rating;
    squares += rating * rating;
  }
  if (sum == 0) return;
  const auto usual_rating = float(squares / sum);

  const Floats table = upload_candidates(executor, candidates.by_rank);
  Floats smoothed;
  float coupling = 0;
  for (int round = 0; round <= kRounds; ++round) {
    Floats choices(executor, nodes, 4);
    executor.run(nodes,
                 ChooseCandidate{costs, table, ratings, kLeastWeight * usual_rating, smoothed, coupling, choices},
                 costs.size().x);
    smoothed = smooth(std::move(choices), 1);
    coupling = round == 0 ? kFirstCoupling * block.smoothness * usual_rating : coupling * kCouplingGrowth;
  }
  field.nodes = make_image<ComposeChoices>(executor, nodes, 3, smoothed, field.nodes);
}

}  // namespace volmatch
