// Each term's force against finite differences of its cost. A node is two voxels long.
#include <functional>

#include "core/compute/filters.h"
#include "core/registration/detail/detail_stages.h"
#include "core/registration/output/fold_stages.h"
#include "core/registration/prepare/descriptor_stages.h"
#include "core/registration/refine/solver_stages.h"
#include "core/registration/terms/data_term_stages.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

using GradientTest = BackEndTest;
constexpr Int3 kSize{40, 28, 28}, kNodes = kSize / 2;
constexpr Double3 kShift{0.3, -0.2, 0.15};
constexpr int kMargin = 3;

Double3 downhill(const std::function<double(Double3)>& cost, double step) {
  const auto slope = [&](int axis) {
    return (cost(Double3::unit(axis) * step) - cost(Double3::unit(axis) * -step)) / (2 * step);
  };
  return -Double3{slope(0), slope(1), slope(2)};
}

NormalEquations inner_sum(const Floats& equations) {
  const HostImage values(equations);
  NormalEquations sum{};
  for (const Int3 node : voxels_of(kNodes, kMargin)) sum = sum + NormalEquations::load(values.view(), node);
  return sum;
}

void expect_near(Float3 found, Double3 expected, double share) {
  EXPECT_LT(length(found.as<double>() - expected), share * length(expected))
      << found.x << ", " << found.y << ", " << found.z << " against " << expected.x << ", " << expected.y << ", "
      << expected.z;
}

TEST_P(GradientTest, OfTheIntensityTerm) {
  const Waves waves(24, 1);
  const Floats fixed = waves.image(executor(), kSize, kShift), warped = waves.image(executor(), kSize);
  // A gain of 1, no offset and a weight of 1 leave the plain squared difference.
  const Floats gains = tabulate(executor(), kNodes, 3, [](Int3, int channel) { return channel == 1 ? 0 : 1; });
  const NormalEquations sum = inner_sum(make_image<IntensityTerm>(executor(), kNodes, 9, fixed, warped, gains, 8.0F));
  const auto cost = [&](Double3 nodes) {
    double squares = 0;
    for (const Int3 at : voxels_of(kSize, 2 * kMargin))
      squares += squared(waves(at.as<double>() + kShift) - waves(at.as<double>() + nodes * 2));
    return squares / 2;
  };
  expect_near(sum.force, downhill(cost, 1e-3), 0.03);
  expect_near(sum.curvature.inverse_with(0) * sum.force, kShift / 2, 0.02);
}

TEST_P(GradientTest, OfTheDetail) {
  const Waves waves(24, 3);
  // A gain of 2, an offset of 0.5, and a weight and a detail_weight of 1.
  const Floats gains = tabulate(executor(), kNodes, 3, [](Int3, int channel) {
    return channel == 0 ? 2 : channel == 1 ? 0.5 : 1;
  });
  const Floats fixed =
      tabulate(executor(), kSize, 1, [&](Int3 at, int) { return 2 * waves(at.as<double>() + kShift) + 0.5; });
  const Floats forces(executor(), kSize, 4);
  executor().run(pairs_of(kSize),
                 DetailForce{fixed, waves.image(executor(), kSize), gains, FloatsIn(gains).plane(2), 0, forces});
  const HostImage found(forces);
  Float3 sum;
  for (const Int3 at : voxels_of(kSize, 2 * kMargin)) sum += found.view().vector(at);
  const auto cost = [&](Double3 voxels) {
    double squares = 0;
    for (const Int3 at : voxels_of(kSize, 2 * kMargin))
      squares += squared(2 * (waves(at.as<double>() + kShift - voxels / 2) - waves(at.as<double>() + voxels / 2)));
    return squares / 2;
  };
  expect_near(sum, downhill(cost, 1e-3), 0.03);
}

TEST_P(GradientTest, OfTheDescriptorTerm) {
  const Waves waves(24, 2);
  const auto describe_at = [&](Double3 shift) {
    const auto distances =
        make_image<PatchDistances<1>, std::uint32_t>(executor(), kSize, 3, waves.image(executor(), kSize, shift));
    return make_image<Describe<1>, std::uint32_t>(executor(), kSize, 3, distances, 0.5F);
  };
  const auto fixed = describe_at(kShift);
  // Far below this residual the robust norm is the square.
  constexpr float kLargeResidual = 1e4F;
  const NormalEquations sum =
      inner_sum(make_image<DescriptorTerm>(executor(), kNodes, 9, fixed, describe_at({}), 8 * 12 * 127 * kLargeResidual,
                                           kLargeResidual, Floats::zeros(executor(), kNodes, 9)));
  const HostImage own(fixed);
  const auto cost = [&](Double3 nodes) {
    const HostImage other(describe_at(nodes * 2));
    double squares = 0;
    for (const Int3 at : voxels_of(kSize, 2 * kMargin)) {
      for (int index = 0; index < 12; ++index)
        squares += squared(signed_byte(own(at, index / 4), index % 4) - signed_byte(other(at, index / 4), index % 4));
    }
    return squares / 2;
  };
  // Central differences understate the slope of descriptors, which vary faster than the image.
  expect_near(sum.force, downhill(cost, 0.05), 0.2);
  expect_near(sum.curvature.inverse_with(0) * sum.force, kShift / 2, 0.15);
}

/// A field in double precision, one of whose nodes can be moved.
struct MovableField {
  HostImage<float> values;
  Int3 node;

  Double3 operator()(Int3 at, Double3 move) const {
    return values.view().vector(at).as<double>() + (at == node ? move : Double3{});
  }
};

TEST_P(GradientTest, OfTheRegulariser) {
  constexpr float kQuadratic = 0.25F, kTotalVariation = 0.9F, kSmallStrain = 0.05F;
  const Int3 size{20, 7, 7};
  const Floats field = uniform_noise(executor(), size, 3, 0.1, 3);
  const Floats stiffness =
      make_image<NodeStiffness>(executor(), size, 1, field, kQuadratic, kTotalVariation, kSmallStrain, 0.0F, 0.0F,
                                Floats::zeros(executor(), size), 1.0F, 1.0F, 1.0F);
  const Floats none = Floats::zeros(executor(), size, 9);
  const HostImage system(make_image<AssembleSystem>(executor(), size, 9, none, field, stiffness,
                                                    Floats::zeros(executor(), size), 0.0F, 0.0F, 0.0F,
                                                    Floats(executor(), size, 3)));
  for (const Int3 node : {Int3{0, 0, 0}, Int3{9, 3, 3}, Int3{19, 2, 6}}) {
    const MovableField movable{HostImage(field), node};
    const auto cost = [&](Double3 move) {
      double sum = 0;
      for (const Int3 at : voxels_of(size)) {
        double squares = 0;
        for (int face = 0; face < 6; ++face) {
          const Int3 other = at + face_step(face);
          if (system.view().contains(other)) squares += squared(length(movable(other, move) - movable(at, move))) / 2;
        }
        sum += kQuadratic * squares / 2 + kTotalVariation * std::sqrt(squares + squared(kSmallStrain));
      }
      return sum;
    };
    expect_near(NormalEquations::load(system.view(), node).force, downhill(cost, 1e-5), 1e-3);
  }
}

TEST_P(GradientTest, OfACrushedCorner) {
  const Int3 size = Int3::all(4);
  // The corner of a volume has one cell, so one determinant.
  const Floats field =
      tabulate(executor(), size, 3, [](Int3 at, int axis) { return -0.25 * at[axis] + 0.02 * at[(axis + 1) % 3]; });
  const std::vector<Int3> nodes{{}, Int3::unit(0), Int3::unit(1), Int3::unit(2)};
  std::vector<int> places(count(size), -1);
  for (int place = 0; place < std::ssize(nodes); ++place) places[offset_of(nodes[place], size)] = place;
  const auto list = Image<Int3>::uploaded(executor(), nodes);
  const auto pushes = Image<Push>::zeros(executor(), list.size());
  const auto rests = Image<int>::zeros(executor(), list.size()),
             table = Image<int>::uploaded(executor(), places.data(), size);
  const ListedNodes corner{list.data(), pushes.data(), rests.data(), table, 1};
  executor().run(corner.extent(), OpenFolds{corner, field, 0.5F, 0.5F});
  for (const Int3 node : nodes) {
    const MovableField movable{HostImage(field), node};
    const auto lack = [&](Double3 move) {
      const auto edge = [&](int axis) {
        return Double3::unit(axis) + movable(Int3::unit(axis), move) - movable({}, move);
      };
      return -Mat3<double>{edge(0), edge(1), edge(2)}.determinant();
    };
    const Float3 move = pushes.download()[places[offset_of(node, size)]].move.as<float>();
    const Double3 expected = downhill(lack, 1e-4);
    expect_near(move / length(move), expected / length(expected), 1e-3);
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(GradientTest);

}  // namespace
}  // namespace volmatch::testing
