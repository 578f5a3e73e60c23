// What Python cannot reach of the public interface: stop tokens, host buffers, and arrays on a GPU, for which the CPU
// stands in.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <numeric>
#include <thread>

#include "app/library/api/sinks.h"
#include "app/library/api/warm_devices.h"
#include "app/library/jobs/device.h"
#include "core/compute/cpu/cpu_executor.h"
#include "core/compute/image.h"
#include "tests/support/separate_memory.h"
#include "tests/support/warped_pair.h"
#include "volmatch/errors.h"
#include "volmatch/registration.h"

namespace volmatch::testing {
namespace {

constexpr int kSide = 32;
constexpr api::Index kSize{kSide, kSide, kSide};

std::vector<float> floats_of(const api::Image& image) {
  const auto* first = static_cast<const float*>(image.data.get());
  const auto [x, y, z] = image.header.size;
  return {first, first + x * y * z * image.components};
}

class Interface : public ::testing::Test {
 protected:
  Interface() {
    auto gpu = std::make_unique<SeparateMemory>(*cpu_, "cuda:0");
    gpu_ = gpu.get();
    WarmDevices::of_process().keep(on_gpu_, std::move(gpu));
  }
  ~Interface() override { api::release_memory(); }

  void keep_second_gpu_executor() const {
    WarmDevices::of_process().keep(on_gpu_, std::make_unique<SeparateMemory>(*cpu_, "cuda:0"));
  }

  static api::Array lend(const Volume& volume, std::optional<int> gpu = {}) {
    return {.data = volume.memory.data(), .header = {kSize, api::PixelType::kUint16}, .gpu = gpu};
  }
  api::Result run(const api::RegistrationOptions& options = {}, const api::CommonOptions& common = {"cpu"}) const {
    return api::register_volumes(lend(pair_.fixed), lend(pair_.moving), options, common);
  }

  const RegistrationInputs pair_ = WarpedPair(kSide).make();
  const JobOptions on_gpu_{.device = "cuda:0"};
  std::unique_ptr<Executor> cpu_ = make_cpu_executor();
  SeparateMemory* gpu_;
  std::vector<float> room_ = std::vector<float>(std::size_t{3} * kSide * kSide * kSide);
};

TEST_F(Interface, FillsABufferAndAppliesTheFieldFromThere) {
  const api::Result expected = run(), result = run({.out = api::Buffer{room_.data(), kSize}});
  EXPECT_TRUE(result.matched());
  EXPECT_EQ(room_, floats_of(expected.field()));
  const std::vector<api::Point> points{{3, 4.5, 20}};
  EXPECT_EQ(result.map_points(points), expected.map_points(points));
  EXPECT_THROW(run({.step = 2, .out = api::Buffer{room_.data(), kSize}}), api::InputError);
}

TEST_F(Interface, LeavesTheFieldOnTheGpu) {
  const std::vector<float> expected = floats_of(run({}, {"cuda:0"}).field());
  const std::int64_t with_field = gpu_->downloaded_bytes();
  const api::Result result = run({.out = api::Buffer{room_.data(), kSize, 3, 0}}, {"auto"});
  EXPECT_EQ(gpu_->downloaded_bytes() - with_field, with_field - std::ssize(room_) * 4);
  EXPECT_EQ(room_, expected);
  EXPECT_EQ(floats_of(result.field()), expected);
  EXPECT_THROW(run({.out = api::Buffer{room_.data(), kSize, 3, 0}}, {"cpu"}), api::InputError);
}

TEST_F(Interface, PutsAnyBoxInItsPlaceInABuffer) {
  const Box box{{3, 5, 7}, {4, 2, 6}};
  std::vector<float> values(3 * count(box.size)), expected = room_;
  std::iota(values.begin(), values.end(), 1.0F);
  for (std::int64_t index = 0; index < std::ssize(values); ++index)
    expected[3 * offset_of(box.first + voxel_at(index / 3, box.size), Int3::all(kSide)) + index % 3] = values[index];

  Call call(on_gpu_);
  keep_second_gpu_executor();
  const auto from_host = [&](void* to) { std::ranges::copy(values, static_cast<float*>(to)); };
  const auto from_device = [&](void* to) { Floats::uploaded(call, values).download_to(static_cast<float*>(to)); };
  for (const std::optional<int> gpu : {std::optional<int>(), {0}}) {
    for (const std::function<void(void*)>& fill : std::array<std::function<void(void*)>, 2>{from_host, from_device}) {
      std::ranges::fill(room_, 0);
      open_sink(api::Buffer{room_.data(), kSize, 3, gpu}, Grid{Int3::all(kSide)}, 3, "out", call)->write(box, fill);
      EXPECT_EQ(room_, expected);
    }
  }
}

TEST_F(Interface, LeavesTheFirstExecutorAloneWhenAnotherFillsABuffer) {
  std::vector<float> values(room_.size());
  std::iota(values.begin(), values.end(), 1.0F);
  Call first(on_gpu_);
  keep_second_gpu_executor();
  auto twins_memory = std::make_unique<SeparateMemory>(*cpu_, "cuda:0");
  const SeparateMemory& twins_bus = *twins_memory;
  Call twin(std::move(twins_memory), std::stop_token());
  SeparateMemory other_gpu(*cpu_, "cuda:1");
  const Box all{{}, Int3::all(kSide)};
  const auto sink = open_sink(api::Buffer{room_.data(), kSize, 3, 0}, Grid{all.size}, 3, "out", first);
  for (Executor* maker : std::array<Executor*, 2>{&twin, &other_gpu}) {
    std::ranges::fill(room_, 0);
    std::thread([&] {
      sink->write(all, [&](void* to) { Floats::uploaded(*maker, values).download_to(static_cast<float*>(to)); });
    }).join();
    EXPECT_EQ(room_, values);
  }
  EXPECT_EQ(first.peak_memory(), 0);
  EXPECT_EQ(twins_bus.downloaded_bytes(), 0);
}

TEST_F(Interface, TakesStridedArraysFromTheGpuAndComputesThere) {
  const auto upside_down = [](api::Array array) {
    constexpr std::int64_t kSlice = std::int64_t{2} * kSide * kSide;
    array.data = static_cast<const std::byte*>(array.data) + (kSide - 1) * kSlice;
    array.strides = {std::int64_t{2} * kSide, 2, -kSlice};
    return array;
  };
  const api::Result result =
      api::register_volumes(upside_down(lend(pair_.fixed, 0)), upside_down(lend(pair_.moving, 0)));
  const api::Result expected =
      api::register_volumes(upside_down(lend(pair_.fixed)), upside_down(lend(pair_.moving)), {}, {"cpu"});
  EXPECT_TRUE(result.matched());
  EXPECT_NE(result.summary().find("cuda:0"), std::string::npos);
  EXPECT_EQ(floats_of(result.field()), floats_of(expected.field()));
}

TEST_F(Interface, ReadsOnlySamplesOfArraysOnTheGpu) {
  const auto downloads_with = [&](std::int64_t row_bytes) {
    // Rows that lie far apart would make a copy to the host long.
    std::vector<std::byte> spread(row_bytes * kSide * kSide);
    for (std::int64_t row = 0; row < std::int64_t{kSide} * kSide; ++row)
      std::copy_n(pair_.fixed.memory.data() + row * 2 * kSide, 2 * kSide, spread.begin() + row * row_bytes);
    api::Array fixed = lend(pair_.fixed, 0);
    fixed.data = spread.data();
    fixed.strides = {2, row_bytes, row_bytes * kSide};
    const std::int64_t before = gpu_->downloaded_bytes();
    EXPECT_TRUE(api::register_volumes(fixed, lend(pair_.moving), {.fixed_mask = fixed}).matched());
    return gpu_->downloaded_bytes() - before;
  };
  EXPECT_EQ(downloads_with(std::int64_t{2} * kSide), downloads_with(4096));
}

TEST_F(Interface, TakesAMaskFromEitherSideOfTheBus) {
  std::vector<std::uint8_t> inside(std::size_t{kSide} * kSide * kSide, 1);
  std::fill_n(inside.begin(), 5 * kSide * kSide + 100, 0);
  const auto field_with = [&](std::optional<int> volume_gpu, std::optional<int> mask_gpu) {
    const api::Array mask{.data = inside.data(), .header = {kSize, api::PixelType::kUint8}, .gpu = mask_gpu};
    return floats_of(
        api::register_volumes(lend(pair_.fixed, volume_gpu), lend(pair_.moving, 0), {.fixed_mask = mask}).field());
  };
  const std::vector<float> expected = field_with({}, {});
  EXPECT_NE(expected, floats_of(run().field()));
  EXPECT_EQ(field_with(0, 0), expected);
  EXPECT_EQ(field_with(0, {}), expected);
  EXPECT_EQ(field_with({}, 0), expected);
}

/// The tools, with a field and an image for which the CPU stands in for a GPU.
class ToolsOnGpu : public Interface {
 protected:
  ToolsOnGpu() {
    for (std::int64_t voxel = 0; voxel < std::ssize(room_) / 3; ++voxel) {
      const Int3 at = voxel_at(voxel, Int3::all(kSide));
      for (int axis = 0; axis < 3; ++axis) room_[3 * voxel + axis] = std::sin(float(at[(axis + 1) % 3]) / 9);
    }
  }

  api::Transform transform(std::optional<int> gpu) const {
    return api::Transform::of_field({.data = room_.data(), .header = {.size = kSize, .channels = 3}, .gpu = gpu});
  }
  static api::CommonOptions allocating() {
    return {.allocate_on_gpu = [](const api::Header& header, int /*gpu*/) {
      return std::make_shared<float[]>(std::size_t{kSide} * kSide * kSide * header.channels);
    }};
  }
  /// `tool` takes the GPU that its inputs are on, if any. Returns the bytes that came down from there.
  std::int64_t expect_same_on_gpu(const std::function<api::Image(std::optional<int>)>& tool) {
    const std::int64_t before = gpu_->downloaded_bytes();
    const api::Image found = tool(0), expected = tool(std::nullopt);
    EXPECT_EQ(found.gpu, 0);
    EXPECT_EQ(expected.gpu, std::nullopt);
    EXPECT_EQ(floats_of(found), floats_of(expected));
    return gpu_->downloaded_bytes() - before;
  }

  static constexpr std::int64_t kImageBytes = std::int64_t{4} * kSide * kSide * kSide;
};

TEST_F(ToolsOnGpu, WarpWhereTheArraysLie) {
  std::vector<float> ct(std::size_t{kSide} * kSide * kSide);
  for (std::size_t at = 0; at < ct.size(); ++at) ct[at] = float(at * 37 % 1500) - 1000;
  const auto image = [&](std::optional<int> gpu) {
    return api::Array{.data = ct.data(), .header = {kSize}, .gpu = gpu};
  };
  // Its default background, which is air, takes a sample of 8192 doubles.
  EXPECT_LT(expect_same_on_gpu([&](std::optional<int> gpu) {
              return api::warp(image(gpu), {transform(gpu)}, {}, allocating()).image;
            }),
            std::int64_t{8192} * 8 + kImageBytes / 10);
  const api::WarpOptions cubic{.interpolation = api::Interpolation::kCubic, .background = 0};
  EXPECT_LT(expect_same_on_gpu([&](std::optional<int> gpu) {
              return api::warp(image(gpu), {transform(gpu)}, cubic, allocating()).image;
            }),
            kImageBytes / 10);
  EXPECT_LT(expect_same_on_gpu([&](std::optional<int> gpu) {
              return api::sampling_grid(image(gpu), {transform(gpu)}, {}, allocating());
            }),
            kImageBytes / 10);
}

TEST_F(ToolsOnGpu, FetchAFieldForItsStrainOnlyIfItJumps) {
  const auto strain = [&](std::optional<int> gpu) { return api::strain(transform(gpu), {}, allocating()).image; };
  EXPECT_LT(expect_same_on_gpu(strain), kImageBytes / 10);
  for (std::size_t at = room_.size() / 2; at < room_.size(); at += 3) room_[at] += 3;
  EXPECT_GE(expect_same_on_gpu(strain), 3 * kImageBytes);
}

TEST_F(ToolsOnGpu, RefuseAFieldThatIsNotFinite) {
  keep_second_gpu_executor();
  const api::Transform lent = transform(0);
  room_[1000] = std::numeric_limits<float>::infinity();
  EXPECT_THROW(api::strain(lent, {}, allocating()), api::InputError);
}

TEST_F(Interface, LeavesTheParentsGpuAloneInAForkedChild) {
  WarmDevices::of_process().keep({.device = "auto"}, std::make_unique<SeparateMemory>(*cpu_, "parents"));
  api::before_fork();
  const pid_t child = fork();
  if (child == 0) {
    api::after_fork_in_child();
    _exit(int(WarmDevices::of_process().has({.device = "auto"}) || !run({.model = api::Model::kRigid}).matched()));
  }
  api::after_fork_in_parent();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_NE(run({.model = api::Model::kRigid}, {}).summary().find("parents"), std::string::npos);
}

TEST_F(Interface, StopsWhenAskedAndWorksAfterwards) {
  std::stop_source source;
  std::vector<double> shares;
  const auto stop_at_once = [&](double share) {
    shares.push_back(share);
    source.request_stop();
  };
  const api::CommonOptions common{.device = "cpu", .progress = stop_at_once, .stop = source.get_token()};
  EXPECT_THROW(run({}, common), api::Cancelled);
  ASSERT_EQ(shares.size(), 1);
  EXPECT_LT(shares[0], 0.5);
  EXPECT_THROW(api::match(lend(pair_.fixed), lend(pair_.moving), {}, common), api::Cancelled);
  EXPECT_THROW(run().inverse(source.get_token()), api::Cancelled);
  EXPECT_TRUE(run().matched());
}

TEST_F(Interface, RefusesWhatCannotBeRead) {
  api::Array misaligned = lend(pair_.fixed);
  misaligned.strides = {3, 64, 2048};
  for (const api::Volume& volume :
       std::vector<api::Volume>{misaligned, api::Array{nullptr, {kSize}}, std::shared_ptr<const api::Source>(), ""})
    EXPECT_THROW(api::register_volumes(volume, lend(pair_.moving)), api::InputError);
}

TEST(FurtherDevices, AreAllOtherGpusUnlessOneIsNamed) {
  using Names = std::vector<std::string>;
  const auto three = [] { return 3; };
  EXPECT_EQ(further_devices("auto", "cuda:1", 1, three), (Names{"cuda:2", "cuda:0"}));
  EXPECT_EQ(further_devices("cuda:1", "cuda:1", 1, three), Names{});
  EXPECT_EQ(further_devices("cuda:1", "cuda:1", 2, three), Names{"cuda:1"});
  EXPECT_EQ(further_devices("auto", "cpu", 2, three), Names{"cpu"});
  EXPECT_EQ(start_devices({"cpu", "cuda:999", "cpu"}, {}).size(), 2);
}

}  // namespace
}  // namespace volmatch::testing
