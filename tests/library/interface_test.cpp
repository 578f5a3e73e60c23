// What Python cannot reach of the public interface: stop tokens, host buffers, and arrays on a GPU, for which the CPU
// stands in.
#include <gtest/gtest.h>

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
  EXPECT_EQ(further_devices("auto", "cuda:1", 1, 1, three), (Names{"cuda:2", "cuda:0"}));
  EXPECT_EQ(further_devices("cuda:1", "cuda:1", 1, 1, three), Names{});
  EXPECT_EQ(further_devices("cuda:1", "cuda:1", 2, 1, three), Names{"cuda:1"});
  EXPECT_EQ(further_devices("auto", "cpu", 4, 1, three), Names{});
  EXPECT_EQ(start_devices({"cpu", "cuda:999", "cpu"}, {}).size(), 2);
}

}  // namespace
}  // namespace volmatch::testing
