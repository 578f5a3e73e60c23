// A term that the driver has never heard of, as docs/architecture.md describes it.
#include "core/registration/terms/term.h"

#include "core/registration/terms/normal_equations.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

/// Wants every point to move by one shift, far more firmly than the images want anything.
class ShiftTerm final : public Term {
 public:
  explicit ShiftTerm(Double3 shift) : shift_(shift) {}

  AddTo on(PairTile& tile, const Stiffness& /*stiffness*/) const override {
    return [this, &tile](Floats& equations) {
      constexpr float kWeight = 1e7F;
      const Grid grid = tile.node_grid();
      const Affine wanted =
          grid.index_from_physical() * tile.linear.inverse() * Affine{{}, shift_} * grid.physical_from_index;
      const std::vector<float> nodes = tile.nodes ? tile.nodes.download() : std::vector<float>(3 * grid.voxels());
      std::vector<float> values(NormalEquations::kChannels * grid.voxels());
      for (const Int3 at : voxels_of(grid.size)) {
        const Float3 miss =
            (wanted(at.as<double>()) - at.as<double>()).as<float>() - FloatsIn{nodes.data(), grid.size}.vector(at);
        (NormalEquations{{Float3::all(1), {}}, miss} * kWeight).store({values.data(), grid.size}, at);
      }
      add_equations(equations,
                    Floats::uploaded(tile.pair().device(), values.data(), grid.size, NormalEquations::kChannels));
    };
  }

 private:
  Double3 shift_;
};

using TermTest = BackEndTest;

TEST_P(TermTest, IsFollowedByEveryModel) {
  const WarpedPair pair(32);
  const Int3 middle = Int3::all(16);
  const Double3 shift = pair.displacement(middle.as<double>()) + Double3{0.8, 0, 0};
  for (const Model model : {Model::kRigid, Model::kDeformable}) {
    const Registration found = register_volumes(
        executor(), pair.make(), {.model = model, .terms = {std::make_shared<ShiftTerm>(shift)}, .force = true});
    EXPECT_LT(length(found.field.as<Float3>()[offset_of(middle, found.field.grid.size)].as<double>() - shift), 0.1);
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(TermTest);

}  // namespace
}  // namespace volmatch::testing
