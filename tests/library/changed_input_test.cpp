// A file that changes between its header and its last box would mix two scans.
#include "io/write_volume.h"
#include "tests/io/scratch_folder.h"
#include "tests/support/warped_pair.h"
#include "volmatch/errors.h"
#include "volmatch/registration.h"

namespace volmatch::testing {
namespace {

class ChangedInput : public io::ScratchFolder {
 protected:
  ChangedInput() {
    io::write_volume(folder / "fixed.nrrd", pair_.fixed);
    io::write_volume(folder / "moving.nrrd", pair_.moving);
  }

  void replace_moving() const { io::write_volume(folder / "moving.nrrd", pair_.fixed); }
  void expect_refusal(api::RegistrationOptions options, const api::CommonOptions& common) const {
    options.out = folder / "field.nrrd";
    EXPECT_THAT([&] { api::register_volumes(folder / "fixed.nrrd", folder / "moving.nrrd", options, common); },
                ::testing::ThrowsMessage<api::InputError>(::testing::HasSubstr("moving.nrrd: it changed")));
    EXPECT_FALSE(std::filesystem::exists(folder / "field.nrrd"));
  }

 private:
  const RegistrationInputs pair_ = WarpedPair(32).make();
};

TEST_F(ChangedInput, IsRefusedWhileItIsStreamed) {
  expect_refusal({.region = api::Box{{4, 4, 4}, {24, 24, 24}}},
                 {.device = "cpu", .progress = [this](double /*share*/) { replace_moving(); }});
}

TEST_F(ChangedInput, IsRefusedBetweenItsHeaderAndItsVoxels) {
  // Each header's note on the spacing comes before any voxel is read.
  const auto on_note = [this](const std::string& note) {
    if (note.find("moving.nrrd") != std::string::npos) replace_moving();
  };
  expect_refusal({}, {.device = "cpu", .spacing = api::Point{2, 2, 2}, .notes = on_note});
}

}  // namespace
}  // namespace volmatch::testing
