#include "core/registration/guides/landmarks.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/guides/landmark_stages.h"
#include "core/registration/guides/point_pose.h"

namespace volmatch {
namespace {

Image<Float3> upload_places(Executor& executor, const Grid& grid, std::span<const PointMatch> matches,
                            Double3 PointMatch::*point) {
  std::vector<Float3> places(matches.size());
  std::ranges::transform(matches, places.begin(), [&, index = grid.index_from_physical()](const PointMatch& match) {
    return index(match.*point).as<float>();
  });
  return Image<Float3>::uploaded(executor, places);
}

/// Sorted by their nodes.
std::vector<Pull> pulls_on(const PairTile& tile, std::span<const PointMatch> landmarks) {
  const Grid whole = tile.pair().fixed.grid(tile.level() + 1);
  const Box nodes = tile.box.coarser(1);
  const Affine node_from_physical = whole.index_from_physical();
  std::vector<Pull> pulls;
  for (const PointMatch& match : beyond_pose(tile.linear, landmarks)) {
    const Double3 wanted = node_from_physical.linear * (match.to - match.from);
    const Double3 place = node_from_physical(match.from) + wanted * (tile.frame == Frame::kMidway ? 0.5 : 0);
    // The outer voxels lie beyond the outer nodes.
    const Double3 inside = nearest_inside(place, whole.size);
    if (length(place - inside) > 1) continue;
    // Rounded before the tile's corner is taken off, so that every tile has the same shares.
    const Float3 own = (inside * 1024).as<int>().as<float>() / 1024.0F - nodes.first.as<float>();
    const Int3 cell = inside.as<int>() - nodes.first;
    for (int corner = 0; corner < 8; ++corner) {
      const Int3 node = cell + cell_member({}, corner);
      const Float3 apart = own - node.as<float>(), shares = Float3::all(1) - greater(apart, -apart);
      if (least(node) < 0 || least(nodes.size - node) <= 0) continue;
      pulls.push_back(
          {node, tile.pair().tuning.landmark_weight * shares.x * shares.y * shares.z, own, wanted.as<float>()});
    }
  }
  std::ranges::stable_sort(pulls, {}, [&](const Pull& pull) { return offset_of(pull.node, nodes.size); });
  return pulls;
}

double correlate_gradients(FloatsIn first, FloatsIn second) {
  double products = 0, first_squares = 1e-12, second_squares = 1e-12;
  for (std::int64_t index = 0; index < count(first.size - 1); ++index) {
    const Int3 at = voxel_at(index, first.size - 1);
    for (int axis = 0; axis < 3; ++axis) {
      const float a = first(at + Int3::unit(axis)) - first(at), b = second(at + Int3::unit(axis)) - second(at);
      if (is_known(a + b)) products += a * b, first_squares += a * a, second_squares += b * b;
    }
  }
  return std::abs(products) / std::sqrt(first_squares * second_squares);
}

}  // namespace

Term::AddTo LandmarkTerm::on(PairTile& tile, const Stiffness& /*stiffness*/) const {
  Executor& executor = tile.pair().device();
  const std::vector<Pull> listed = pulls_on(tile, landmarks_);
  const auto pulls =
      std::make_shared<Image<Pull>>(listed.empty() ? Image<Pull>() : Image<Pull>::uploaded(executor, listed));
  return [&tile, &executor, pulls](Floats& equations) {
    if (!equations) equations = Floats::zeros(executor, halved(tile.box.size), NormalEquations::kChannels);
    if (*pulls) executor.run(pulls->size(), AddPulls{pulls->data(), pulls->size().x, tile.nodes, equations}, 8);
  };
}

std::vector<PointMatch> beyond_deformation(const Pyramid& fixed, const Deformation& deformation,
                                           std::span<const PointMatch> matches) {
  std::vector<PointMatch> rest = beyond_pose(deformation.linear, matches);
  const Floats& nodes = deformation.field.nodes;
  if (!nodes || matches.empty()) return rest;
  const Grid grid = fixed.grid(deformation.field.level);
  const Image<Float3> places = upload_places(nodes.executor(), grid, matches, &PointMatch::from);
  const std::vector<Float3> shifts =
      make_image<SampleListed, Float3>(nodes.executor(), places.size(), 1, nodes, places.data()).download();
  for (std::size_t index = 0; index < rest.size(); ++index)
    rest[index].to -= grid.physical_from_index.linear * shifts[index].as<double>();
  return rest;
}

std::vector<double> measure_misses(const Pyramid& fixed, const Deformation& deformation,
                                   std::span<const PointMatch> matches, const Grid& within) {
  std::vector<double> misses;
  for (const PointMatch& rest : beyond_deformation(fixed, deformation, matches))
    misses.push_back(within.covers(rest.from) ? length(deformation.linear.linear * (rest.to - rest.from)) : kMissing);
  return misses;
}

Field field_of_spline(const Pyramid& fixed, const PointSpline& spline) {
  // The spline has far fewer centres than this, so finer nodes would add nothing.
  constexpr double kMostNodes = 65536;
  const int level = greater(2, fixed.first_level_within(kMostNodes));
  const Grid grid = fixed.grid(level);
  const Mat3<double> node_from_physical = grid.index_from_physical().linear;
  std::vector<Float3> table;
  for (const Double3 centre : spline.centres) table.push_back((centre - grid.physical_from_index.offset).as<float>());
  for (const Double3 weight : spline.weights) table.push_back((node_from_physical * weight).as<float>());
  Executor& store = fixed.tiler().store();
  const auto uploaded = Image<Float3>::uploaded(store, table);
  const int terms = int(spline.centres.size());
  Floats nodes(store, grid.size, 3);
  store.run(
      grid.size,
      EvaluateSpline{uploaded.data(), uploaded.data() + terms, terms, (node_from_physical * spline.shift).as<float>(),
                     grid.physical_from_index.linear.as<float>(), nodes},
      4);
  return {std::move(nodes), level};
}

std::vector<double> correlate_around(const ImagePair& pair, const Mat3<double>& linear,
                                     std::span<const PointMatch> matches) {
  constexpr int kLevel = 1;
  const Int3 patch = Int3::all(SamplePatches::kSide);
  const Mat3<double> physical_from_step = pair.fixed.grid(kLevel).physical_from_index.linear;
  const auto sample = [&](const Pyramid& side, Double3 PointMatch::*point, const Mat3<double>& turn) {
    const Grid grid = side.grid(kLevel);
    const Floats image = side.whole(kLevel);
    const Image<Float3> places = upload_places(image.executor(), grid, matches, point);
    return make_image<SamplePatches>(image.executor(), patch * Int3{1, 1, places.size().x}, 1, image, places.data(),
                                     (grid.index_from_physical().linear * turn * physical_from_step).as<float>())
        .download();
  };
  const std::vector<float> fixed = sample(pair.fixed, &PointMatch::from, {}),
                           moving = sample(pair.moving, &PointMatch::to, linear);
  std::vector<double> correlations;
  for (std::size_t first = 0; first < fixed.size(); first += count(patch))
    correlations.push_back(correlate_gradients({&fixed[first], patch}, {&moving[first], patch}));
  return correlations;
}

}  // namespace volmatch
