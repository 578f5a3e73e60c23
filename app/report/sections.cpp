#include "app/report/sections.h"

#include "core/compute/cpu/cpu_executor.h"

namespace volmatch::report {
namespace {

constexpr double kMostPixels = 320;
constexpr double kMostCells = 24;

/// The grey window. A flat surround darker than all else, as outside a CT's field of view, does not widen it.
ValueRange window_of(const Volume& image) {
  const std::vector<double> sample = sorted_sample(image);
  if (sample.empty()) return {0, 1};
  const auto rest = std::ranges::upper_bound(sample, sample.front());
  if (rest == sample.end() || *rest == sample.back()) return {sample.front(), sample.back()};
  const auto tail = (sample.end() - rest) / 200;
  return {rest[tail], sample.end()[-1 - tail]};
}

}  // namespace

Sectioner::Sectioner(const Workspace& workspace, const RegistrationInputs& inputs, const Registration& result)
    : inputs_(inputs),
      result_(result),
      fixed_window_(window_of(inputs.fixed)),
      moving_window_(window_of(inputs.moving)),
      displacement_{result.statistics.shortest, result.statistics.longest},
      executor_(&workspace.executor) {
  const HostArray arrays[] = {inputs.fixed, inputs.moving, *result.confidence, result.field};
  TileBudget budget(workspace);
  for (const HostArray& array : arrays) budget.take(array, array.all());
  if (!budget.take(kSectionLayers * squared(std::int64_t(kMostPixels)))) executor_ = (cpu_ = make_cpu_executor()).get();
  for (const HostArray& array : arrays) staged_.push_back(StagedBox::uploaded(*executor_, array, array.all()));

  const Grid& grid = inputs.fixed.grid;
  low_ = high_ = grid.centre();
  for (int corner = 0; corner < 8; ++corner) {
    const Double3 point = grid.physical_from_index(corner_index(grid.size + 1, corner) - 0.5);
    low_ = lesser(low_, point);
    high_ = greater(high_, point);
  }

  constexpr Int3 kProbes = Int3::all(16);
  const FieldVoxels field(result.field);
  const Mat3<float> index_from_physical = result.field.grid.index_from_physical().linear.as<float>();
  std::vector<double> changes;
  for (std::int64_t probe = 0; probe < count(kProbes); ++probe) {
    const Double3 index =
        (voxel_at(probe, kProbes).as<double>() + 0.5) / kProbes.as<double>() * (field.size - 1).as<double>();
    mean_ += field.between(index) / double(count(kProbes));
    changes.push_back(std::abs(log_jacobian_near(field, index, index_from_physical)));
  }
  std::ranges::sort(changes);
  jacobian_limit_ = std::exp(greater(0.01, changes[changes.size() * 99 / 100]));
}

Stack Sectioner::stack(int normal) const {
  // As radiologists view them: from the feet, from the front and from the left.
  const Double3 right = Double3::unit(normal == 0 ? 1 : 0), down = normal == 2 ? Double3::unit(1) : -Double3::unit(2);
  const Double3 extent = high_ - low_;
  const double pixel = greater(greatest(extent) / kMostPixels, least(inputs_.fixed.grid.spacing()));
  const auto pixels = [&](Double3 way) { return greater(1, int(std::lround(std::abs(dot(extent, way)) / pixel))); };
  const int width = pixels(right), height = pixels(down);
  const double voxels = length(inputs_.fixed.grid.index_from_physical().linear[normal]) * extent[normal];
  const double pitch = greatest(extent) / pixel / kMostCells;
  return {normal,
          right,
          down,
          width,
          height,
          pixel,
          greater(1, int(std::lround(voxels))),
          pitch,
          int(width / pitch + 1e-6) + 1,
          int(height / pitch + 1e-6) + 1};
}

Section Sectioner::cut(const Stack& stack, double share) const {
  Double3 centre = (low_ + high_) / 2;
  centre[stack.normal] = mix(low_[stack.normal], high_[stack.normal], share);
  const auto point_at = [&](double right, double down) {
    return centre + (stack.right * right + stack.down * down) * stack.pixel;
  };
  const auto grey = [&](int staged, const Volume& image, ValueRange window) {
    return GreyImage{{staged_[staged].window<const std::byte>(), image.type}, image.grid.index_from_physical(), window};
  };
  const Affine point_from_pixel{{stack.right * stack.pixel, stack.down * stack.pixel, {}},
                                point_at((1 - stack.width) / 2.0, (1 - stack.height) / 2.0)};
  const double jacobian_reach = std::log(jacobian_limit_);
  const Image<std::uint8_t> pixels(*executor_, {stack.width, stack.layer_height(), 1}, kSectionLayers);
  executor_->run(pixels.size(), DrawSection{grey(0, inputs_.fixed, fixed_window_),
                                            grey(1, inputs_.moving, moving_window_),
                                            grey(2, *result_.confidence, {0, 1}),
                                            staged_[3].window<const Float3>(),
                                            displacement_,
                                            {-jacobian_reach, jacobian_reach},
                                            point_from_pixel,
                                            stack.height,
                                            pixels});

  Section section{centre[stack.normal], pixels.download(), {}};
  const Affine field_index = result_.field.grid.index_from_physical();
  const FieldVoxels field(result_.field);
  for (int row = 0; row < stack.rows; ++row) {
    for (int column = 0; column < stack.columns; ++column) {
      const Double3 point = point_at((column - (stack.columns - 1) / 2.0) * stack.node_pitch,
                                     (row - (stack.rows - 1) / 2.0) * stack.node_pitch);
      const Double3 shift = (field.between(field_index(point)) - mean_) * (10 / stack.pixel);
      for (const Double3 way : {stack.right, stack.down}) section.vectors.push_back(int(std::lround(dot(shift, way))));
    }
  }
  return section;
}

}  // namespace volmatch::report
