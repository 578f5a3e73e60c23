#include "app/report/sections.h"

#include "core/fields/gradient.h"
#include "core/fields/sampling.h"

namespace volmatch::report {
namespace {

constexpr double kMostPixels = 320;
constexpr double kMostCells = 24;

std::uint8_t shade(double value, ValueRange range) {
  // In this order NaN becomes black.
  return std::uint8_t(std::lround(255 * lesser(greater(0.0, (value - range.low) / (range.high - range.low)), 1.0)));
}

/// The grey window. A flat surround darker than all else, as outside a CT's field of view, does not widen it.
ValueRange window_of(const Volume& image) {
  const std::vector<double> sample = sorted_sample(image);
  if (sample.empty()) return {0, 1};
  const auto rest = std::ranges::upper_bound(sample, sample.front());
  if (rest == sample.end() || *rest == sample.back()) return {sample.front(), sample.back()};
  const auto tail = (sample.end() - rest) / 200;
  return {rest[tail], sample.end()[-1 - tail]};
}

double jacobian_near(const FieldVoxels& field, Double3 index, const Mat3<float>& index_from_physical) {
  const Int3 at = nearest_inside(index + 0.5, field.size).as<int>();
  return (Mat3<float>{} + displacement_gradient(field, at, field.size, index_from_physical)).determinant();
}

}  // namespace

Sectioner::Sectioner(const RegistrationInputs& inputs, const Registration& result)
    : inputs_(inputs),
      result_(result),
      fixed_window_(window_of(inputs.fixed)),
      moving_window_(window_of(inputs.moving)),
      displacement_{result.statistics.shortest, result.statistics.longest} {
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
    changes.push_back(std::abs(std::log(greater(1e-3, jacobian_near(field, index, index_from_physical)))));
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
  const Volume &fixed = inputs_.fixed, &moving = inputs_.moving;
  const Affine fixed_index = fixed.grid.index_from_physical(), moving_index = moving.grid.index_from_physical();
  const Affine field_index = result_.field.grid.index_from_physical();
  const FieldVoxels field(result_.field);
  const auto moving_shade = [&](Double3 point) {
    const Double3 index = moving_index(point);
    return is_inside(index, moving.grid.size) ? shade(value_between(moving, index), moving_window_) : std::uint8_t{0};
  };

  const std::size_t layer_size = std::size_t(stack.width) * stack.layer_height();
  Section section{centre[stack.normal], std::vector<std::uint8_t>(kLayers * layer_size), {}};
  const double jacobian_reach = std::log(jacobian_limit_);
  for (int y = 0; y < stack.layer_height(); ++y) {
    for (int x = 0; x < stack.width; ++x) {
      const Double3 point =
          point_at(x - (stack.width - 1) / 2.0, lesser(y, stack.height - 1) - (stack.height - 1) / 2.0);
      const Double3 node = field_index(point), shift = field.between(node);
      const bool inside = is_inside(fixed_index(point), fixed.grid.size);
      const double jacobian = inside ? jacobian_near(field, node, field_index.linear.as<float>()) : 1;
      const std::uint8_t shades[kLayers] = {
          shade(inside ? value_between(fixed, fixed_index(point)) : kMissing, fixed_window_),
          moving_shade(point),
          inside ? moving_shade(point + shift) : std::uint8_t{0},
          shade(inside ? length(shift) : kMissing, displacement_),
          shade(std::log(jacobian), {-jacobian_reach, jacobian_reach}),
          shade(inside && result_.confidence ? value_between(*result_.confidence, node) : kMissing, {0, 1}),
          shade(double(inside), {0, 1})};
      for (int layer = 0; layer < kLayers; ++layer) {
        section.pixels[layer * layer_size + std::size_t(y) * stack.width + x] = shades[layer];
      }
    }
  }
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
