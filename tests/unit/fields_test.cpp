// Warping, composing, inverting and strain against closed forms, and tiles and processors against each other.
#include <cstring>

#include "core/compute/filters.h"
#include "core/fields/compose.h"
#include "core/fields/invert.h"
#include "core/fields/point_map.h"
#include "core/fields/section_stages.h"
#include "core/fields/strain.h"
#include "core/fields/warp.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"
#include "tests/support/separate_memory.h"

namespace volmatch::testing {
namespace {

using Mapping = std::function<Double3(Double3)>;

Mat3<double> turn(Double3 axis, double angle) {
  axis = axis / length(axis);
  const Mat3<double> cross_with{cross(axis, {1, 0, 0}), cross(axis, {0, 1, 0}), cross(axis, {0, 0, 1})};
  return Mat3<double>{} + cross_with * std::sin(angle) + cross_with * cross_with * (1 - std::cos(angle));
}

/// Centred on the origin.
Grid oblique(Int3 size, Double3 spacing, double angle) {
  const Mat3<double> axes = turn({1, 2, 3}, angle) * Mat3<double>::diagonal(spacing);
  return {size, {axes, axes * (size - 1).as<double>() * -0.5}};
}

Double3 place_of(const Grid& grid, Int3 at) { return grid.physical_from_index(at.as<double>()); }

template <class T>
T value_at(const Volume& volume, Int3 at, int component = 0) {
  return volume.as<T>()[offset_of(at, volume.grid.size) * (sizeof(T) == 12 ? 1 : volume.components) + component];
}

Volume field_of(const Grid& grid, const Mapping& mapping) {
  Volume field = Volume::field(grid);
  for (const Int3 at : voxels_of(grid.size))
    field.as<Float3>()[offset_of(at, grid.size)] = (mapping(place_of(grid, at)) - place_of(grid, at)).as<float>();
  return field;
}

Volume image_of(const Grid& grid, PixelType type, const std::function<double(Double3)>& value) {
  Volume image(grid, type);
  visit_type(type, [&]<class T>(T) {
    for (const Int3 at : voxels_of(grid.size)) image.as<T>()[offset_of(at, grid.size)] = T(value(place_of(grid, at)));
  });
  return image;
}

Mapping wavy(const Affine& linear, double amplitude, double wavelength = 40) {
  return [=](Double3 p) {
    const Double3 phase = Double3{p.y + p.z, p.z - p.x, p.x + p.y} * (4.4 / wavelength);
    return linear(p) + Double3{std::sin(phase.x), std::cos(phase.y), std::sin(phase.z)} * amplitude;
  };
}

/// Linear interpolation as a sum of tent functions. ITK moves nothing beyond a field.
Double3 through(const Volume& field, Double3 point) {
  const Double3 index = field.grid.index_from_physical()(point), last = (field.grid.size - 1).as<double>();
  if (least(index) < -0.5 || least(last - index) <= -0.5) return point;
  const Double3 held = lesser(greater(index, Double3{}), last);
  for (const Int3 step : voxels_of(Int3::all(2))) {
    const Int3 node = held.as<int>() + step;
    const Double3 tent = Double3::all(1) - greater(node.as<double>() - held, held - node.as<double>());
    if (least(tent) > 0) point += value_at<Float3>(field, node).as<double>() * (tent.x * tent.y * tent.z);
  }
  return point;
}

const Affine kFirst{turn({0, 1, 1}, 0.3) * 1.1, {1, -2, 0.5}}, kSecond{turn({1, 0, 2}, -0.7), {-3, 0, 2}};

class FieldsTest : public BackEndTest {
 protected:
  /// Whole, and in tiles that stay within their memory, this processor gives the bytes that the plain CPU does.
  void expect_same_everywhere(const std::function<Volume(const Workspace&)>& job, std::int64_t limit = 400'000) {
    const Volume whole = job(executor());
    SeparateMemory separate(executor());
    const Volume tiled = job({separate, limit}), in_place = job({executor(), limit});
    EXPECT_LE(separate.peak_memory(), limit);
    hwy::SetSupportedTargetsForTest(hwy::SupportedAndGeneratedTargets().back());
    const Volume expected = job(*make_cpu_executor());
    hwy::SetSupportedTargetsForTest(GetParam().instruction_set);
    for (const Volume* found : {&whole, &tiled, &in_place})
      EXPECT_EQ(std::memcmp(found->memory.data(), expected.memory.data(), expected.memory.size()), 0);
  }

  const Grid fixed_ = oblique({45, 38, 29}, {0.8, 1.1, 1.5}, 0.4), middle_ = oblique({40, 42, 36}, {1.2, 1, 1.3}, -0.9);
  const Grid moving_ = oblique({58, 54, 50}, {0.9, 0.9, 1}, 2);
  const Volume near_ = field_of(fixed_, wavy(kFirst, 0.8)), far_ = field_of(middle_, wavy(kSecond, 1.2));
  const Transform chain_ = Transform::borrowing(near_).then(kSecond).then(kFirst).then(Transform::borrowing(far_));
};

TEST_P(FieldsTest, ComposingFollowsEachPartInTurn) {
  const Volume composed = compose(executor(), Transform(kSecond).then(chain_).then(kFirst), moving_);
  for (const Int3 at : voxels_of(moving_.size)) {
    const Double3 start = place_of(moving_, at);
    const Double3 end = kFirst(through(far_, kFirst(kSecond(through(near_, kSecond(start))))));
    ASSERT_LT(length(start + value_at<Float3>(composed, at).as<double>() - end), 1e-5);
  }
  expect_same_everywhere([&](const Workspace& workspace) { return compose(workspace, chain_, fixed_); });
  expect_same_everywhere([&](const Workspace& workspace) { return compose(workspace, chain_, moving_); });
}

TEST_P(FieldsTest, PointsGoThereAndBack) {
  const PointMap map(chain_);
  int inside = 0;
  for (const Int3 at : voxels_of({9, 9, 9})) {
    const Double3 start = (at.as<double>() - 4) * 3.7;
    const MappedPoint there = map.forward(start);
    if (!there.inside) continue;
    ++inside;
    ASSERT_LT(length(there.place - through(far_, kFirst(kSecond(through(near_, start))))), 1e-9);
    ASSERT_LT(length(map.backward(there.place).place - start), 1e-4);
  }
  EXPECT_GT(inside, 400);
}

TEST_P(FieldsTest, InterpolationsReproduceTheirPolynomials) {
  const auto linear = [](Double3 p) { return 5 + dot(p, {0.3, -0.2, 0.1}); };
  const auto cubic = [&](Double3 p) { return linear(p) + 0.01 * p.x * p.y - 1e-3 * p.z * (p.x * p.x + p.z * p.z); };
  const auto expect_polynomial = [&](const auto& polynomial, Interpolation kind, double margin, double tolerance) {
    const Volume image = image_of(moving_, PixelType::kFloat64, polynomial);
    const Volume warped = warp(executor(), image, chain_, fixed_, {kind, -99});
    int inner = 0, outside = 0;
    for (const Int3 at : voxels_of(fixed_.size)) {
      const Double3 end = through(far_, kFirst(kSecond(through(near_, place_of(fixed_, at)))));
      const Double3 index = moving_.index_from_physical()(end);
      const double depth = least(lesser(index, (moving_.size - 1).as<double>() - index));
      inner += int(depth > margin), outside += int(depth < -0.5);
      ASSERT_EQ(value_at<double>(warped, at) == -99, depth < -0.5);
      ASSERT_NEAR(depth > margin ? value_at<double>(warped, at) : polynomial(end), polynomial(end), tolerance);
    }
    EXPECT_GT(lesser(inner, outside), 1000);
  };
  expect_polynomial(linear, Interpolation::kLinear, 0, 1e-9);
  expect_polynomial(cubic, Interpolation::kCubic, 10, 2e-5);
}

TEST_P(FieldsTest, TheSplinePassesThroughTheVoxelsUpToFacesAndGaps) {
  for (const Int3 size : {Int3{47, 9, 8}, Int3{3, 1, 2}}) {
    std::mt19937 random(1);
    Volume image = image_of({size}, PixelType::kFloat32, [&](Double3) { return double(random() % 1000); });
    if (count(size) > 2000) image.as<float>()[offset_of({20, 4, 4}, size)] = kMissing;
    const Volume warped = warp(executor(), image, {}, image.grid, {Interpolation::kCubic});
    for (const Int3 at : voxels_of(size)) {
      if (greatest(greater(at - Int3{20, 4, 4}, Int3{20, 4, 4} - at)) < 2) continue;
      ASSERT_NEAR(value_at<float>(warped, at), value_at<float>(image, at), 1e-3);
    }
  }
}

TEST_P(FieldsTest, WarpsGiveTheSameBytesEverywhere) {
  const Waves waves(7, 1);
  for (const PixelType type : {PixelType::kUint8, PixelType::kInt16, PixelType::kInt64, PixelType::kFloat32}) {
    Volume image = image_of(moving_, type, [&](Double3 p) { return clamped(128 + 300 * waves(p), 0.0, 255.0); });
    if (type == PixelType::kFloat32) {
      image.as<float>()[offset_of(moving_.size / 2, moving_.size)] = kMissing;
      image.as<float>()[offset_of(moving_.size / 3, moving_.size)] = std::numeric_limits<float>::infinity();
    }
    for (const Interpolation kind : {Interpolation::kLinear, Interpolation::kCubic, Interpolation::kLabels}) {
      expect_same_everywhere(
          [&](const Workspace& workspace) {
            return warp(workspace, image, chain_, fixed_, {kind, 7});
          },
          kind == Interpolation::kCubic ? 1'200'000 : 400'000);
    }
  }
  EXPECT_THROW(warp({executor(), 1000}, image_of(fixed_, PixelType::kUint8, length<double>), {}, fixed_), DeviceError);
}

TEST_P(FieldsTest, TheInverseUndoesATransform) {
  const Affine half_turn{turn({1, 1, 0}, 3.1), {2, 0, 1}};
  const Inverse inverse =
      invert(executor(), Transform(half_turn).then(Transform::borrowing(near_)).then(kSecond), moving_);
  std::int64_t overlap = 0;
  for (const Int3 at : voxels_of(moving_.size)) {
    const Double3 target = place_of(moving_, at);
    const Double3 source = half_turn(target + value_at<Float3>(inverse.field, at).as<double>());
    const Double3 node = fixed_.index_from_physical()(source);
    const double depth = least(lesser(node, (fixed_.size - 1).as<double>() - node));
    overlap += int(depth > -0.5);
    ASSERT_LT(depth > 0 ? length(kSecond(through(near_, source)) - target) : 0, 1e-4);
  }
  EXPECT_NEAR(inverse.residual.count, overlap, 2);
  EXPECT_GT(overlap, 40'000);
  EXPECT_EQ(inverse.unsolved, 0);
}

TEST_P(FieldsTest, AnInverseThatGoesBySlabsHasEverySlice) {
  const Grid nodes{Int3::all(9), {Mat3<double>{} * 40.0, Double3::all(-30)}}, grid{{256, 200, 241}};
  const Affine map{turn({1, 2, 0}, 0.03), {2, -1, 3}};
  const Inverse inverse = invert(executor(), Transform(field_of(nodes, map)), grid);
  EXPECT_EQ(inverse.residual.count, grid.voxels());
  for (Int3 at{250, 130, 0}; at.z < grid.size.z; ++at.z)
    ASSERT_LT(length(map(at.as<double>() + value_at<Float3>(inverse.field, at).as<double>()) - at.as<double>()), 1e-4);
}

TEST_P(FieldsTest, InversesGiveTheSameBytesEverywhere) {
  const Volume folded = field_of(fixed_, wavy({}, 5, 12));
  for (const Volume* field : {&near_, &folded}) {
    const Grid grid = field == &folded ? oblique({40, 12, 12}, Double3::all(1), 1) : middle_;
    const Inverse expected = invert(*make_cpu_executor(), Transform::borrowing(*field), grid);
    expect_same_everywhere([&](const Workspace& workspace) {
      Inverse inverse = invert(workspace, Transform::borrowing(*field), grid);
      EXPECT_EQ(inverse.residual.sum, expected.residual.sum);
      EXPECT_EQ(inverse.unsolved, expected.unsolved);
      return std::move(inverse.field);
    });
  }
}

TEST_P(FieldsTest, StrainIsThatOfTheStretchHoweverItIsTurned) {
  const Mat3<double> axes = turn({2, -1, 1}, 0.8);
  for (const Double3 stretch : {Double3{1.3, 1.02, 0.5}, Double3{1.02, 1.02, 0.8}, Double3::all(1)}) {
    const Volume field =
        field_of(fixed_, Affine{turn({3, 1, 2}, 1) * Mat3<double>::diagonal(stretch) * axes.transposed()});
    const auto expect_values = [&](StrainMeasure measure, const std::vector<double>& values) {
      const Strain strain = measure_strain(executor(), field, {measure});
      ASSERT_EQ(strain.components.size(), values.size());
      for (std::size_t index = 0; index < values.size(); ++index) {
        EXPECT_NEAR(strain.components[index].min, values[index], 2e-5) << int(measure);
        EXPECT_NEAR(strain.components[index].max, values[index], 2e-5) << int(measure);
      }
    };
    const auto tensor = [&](Double3 principal) {
      const auto [x, y, z] = axes * Mat3<double>::diagonal(principal) * axes.transposed();
      return std::vector{x.x, x.y, x.z, y.y, y.z, z.z};
    };
    const Double3 green = (stretch * stretch - 1) / 2;
    expect_values(StrainMeasure::kGreen, tensor(green));
    expect_values(StrainMeasure::kPrincipal, {green.x, green.y, green.z});
    expect_values(StrainMeasure::kHencky, tensor({std::log(stretch.x), std::log(stretch.y), std::log(stretch.z)}));
    expect_values(StrainMeasure::kJacobian, {stretch.x * stretch.y * stretch.z});
  }
}

TEST_P(FieldsTest, NoStrainReachesAcrossRegions) {
  const Grid grid = oblique({45, 38, 29}, Double3::all(1), 0);
  const auto label = [](Double3 p) { return p.x > 10 ? 0 : p.z > 0.5 ? 70 : -3; };
  const Volume field = field_of(grid, [&](Double3 p) { return p * (1 + label(p) / 100.0) + Double3::all(label(p)); });
  const Regions regions = number_regions(image_of(grid, PixelType::kInt16, label));
  ASSERT_EQ(regions.labels, (std::vector<Label>{-3, 70}));
  for (const int window : {1, 4, 7}) {
    const Strain strain = measure_strain(executor(), field, {StrainMeasure::kSmall, window, &regions});
    for (const int region : {0, 1}) {
      EXPECT_NEAR(strain.by_region[region][5].min, double(regions.labels[region]) / 100, 1e-5);
      EXPECT_NEAR(strain.by_region[region][5].max, double(regions.labels[region]) / 100, 1e-5);
    }
    EXPECT_EQ(strain.components[0].count, 33 * 38 * 29);
    EXPECT_FALSE(is_known(value_at<float>(strain.volume, {44, 0, 0})));
    for (const StrainMeasure measure :
         {StrainMeasure::kHencky, StrainMeasure::kPrincipal, StrainMeasure::kEquivalent}) {
      expect_same_everywhere([&](const Workspace& workspace) {
        return measure_strain(workspace, near_, {measure, window, window == 4 ? nullptr : &regions}).volume;
      });
    }
  }
}

TEST_P(FieldsTest, NoStrainReachesAcrossAJump) {
  const Volume field = field_of(Grid{{40, 36, 30}}, [](Double3 p) {
    return p * 1.01 + Double3{1, 2, 0} * clamped((0.8 * p.x + 0.6 * p.y - 26) / 2.5, 0.0, 1.0);
  });
  for (const int window : {1, 6}) {
    const Strain strain = measure_strain(executor(), field, {StrainMeasure::kSmall, window});
    EXPECT_NEAR(strain.components[0].min, 0.01, 1e-5);
    EXPECT_NEAR(strain.components[0].max, 0.01, 1e-5);
    expect_same_everywhere([&](const Workspace& workspace) {
      return measure_strain(workspace, field, {StrainMeasure::kGreen, window}).volume;
    });
  }
}

TEST_P(FieldsTest, TheWindowIsTheGaugeLength) {
  const Grid grid{{40, 5, 5}};
  const Volume field = field_of(grid, [](Double3 p) { return p + Double3{p.x > 19.5 ? 1.0 : 0.0, 0, 0}; });
  for (const int window : {6, 9}) {
    const Strain strain =
        measure_strain(executor(), field, {StrainMeasure::kSmall, window, nullptr, /*across_jumps=*/true});
    EXPECT_NEAR(strain.components[0].max, 1.0 / window, 1e-6);
    EXPECT_NEAR(strain.components[0].mean(), 1.0 / 40, 1e-6);
  }
}

TEST_P(FieldsTest, ASectionShowsWhatLiesInItsPlane) {
  const auto ramp = [](Double3 p) { return 128 + 2 * p.x - p.y; };
  const Volume fixed = image_of(fixed_, PixelType::kFloat32, ramp),
               moving = image_of(moving_, PixelType::kFloat64, ramp);
  const Volume field = field_of(fixed_, kFirst);
  const Affine point_from_pixel{Mat3<double>::diagonal({0.5, 0.5, 0}), {-30, -25, 1}};
  const auto draw = [&](const Workspace& workspace) {
    Executor& on = workspace.executor;
    const auto staged = [&](const Volume& volume) { return StagedBox::uploaded(on, volume, {{}, volume.grid.size}); };
    const StagedBox boxes[] = {staged(fixed), staged(moving), staged(field)};
    const auto grey = [&](int box, const Volume& image) {
      return GreyImage{{boxes[box].window<const std::byte>(), image.type}, image.grid.index_from_physical(), {0, 255}};
    };
    const auto pixels = make_image<DrawSection, std::uint8_t>(
        on, {120, 100, 1}, kSectionLayers, grey(0, fixed), grey(1, moving), grey(0, fixed),
        boxes[2].window<const Float3>(), ValueRange{0, 25.5}, ValueRange{-1, 1}, point_from_pixel, 100);
    Volume layers({pixels.all_slices()}, PixelType::kUint8);
    pixels.download_to(layers.as<std::uint8_t>().data());
    return layers;
  };
  const Volume layers = draw(executor());
  const Double3 point = point_from_pixel({70, 44, 0});
  const double expected[] = {ramp(point),
                             ramp(point),
                             ramp(kFirst(point)),
                             10 * length(kFirst(point) - point),
                             127.5 * (1 + 3 * std::log(1.1)),
                             ramp(point),
                             255};
  for (int layer = 0; layer < kSectionLayers; ++layer)
    EXPECT_NEAR(value_at<std::uint8_t>(layers, {70, 44, layer}), expected[layer], 0.501) << layer;
  EXPECT_EQ(value_at<std::uint8_t>(layers, {0, 0, 6}), 0);
  expect_same_everywhere(draw, 4'000'000);
}

VOLMATCH_ON_ALL_BACK_ENDS(FieldsTest);

}  // namespace
}  // namespace volmatch::testing
