#include "core/registration/registration.h"

#include <cstring>
#include <future>

#include "core/compute/cpu/cpu_executor.h"
#include "core/registration/layout.h"
#include "core/registration/output/dense_output.h"
#include "core/registration/quality/similarity.h"
#include "core/registration/schedule.h"
#include "core/registration/tiles.h"

namespace volmatch {
namespace {

NodeResult linear_result(Executor& executor, const Grid& fixed, const Affine& linear, float confidence) {
  return {fixed.cropped({{}, Int3::all(1)}), linear, Floats::zeros(executor, Int3::all(1), 3),
          Floats::uploaded(executor, {confidence})};
}

NodeResult register_in_one_piece(Executor& executor, const Scan& fixed, const Scan& moving, const Layout& layout,
                                 const RegistrationSettings& settings, Verdict& verdict, const Progress& progress) {
  executor.reserve(layout.plan.working_bytes);
  const auto load = [&](const Scan& scan, const Sampling& sampling) {
    return scan.load(executor, sampling, {{}, sampling.shrunk(scan.grid()).size}, layout.buffer_bytes());
  };
  const ImagePair pair{load(fixed, layout.whole.fixed), load(moving, layout.whole.moving)};
  Deformation deformation = register_whole(pair, settings, layout.halvings == 0, progress);
  deformation.field = std::move(deformation.field).on_level(1, pair.fixed);
  verdict = judge(pair, deformation);
  Floats confidence = settings.with_confidence ? measure_confidence(pair, deformation) : Floats();
  return {pair.fixed.grid(1), deformation.linear, std::move(deformation.field.nodes), std::move(confidence),
          deformation.stiffness};
}

bool are_identical(const Volume& a, const Volume& b) {
  return a.type == b.type && a.grid.size == b.grid.size && a.grid.physical_from_index == b.grid.physical_from_index &&
         std::memcmp(a.memory.data(), b.memory.data(), a.memory.size()) == 0;
}

/// One of the two executors must be the host.
void move_to(Executor& target, NodeResult& result) {
  for (Floats* image : {&result.field, &result.confidence}) {
    if (!*image) continue;
    Floats moved(target, image->size(), image->channels());
    if (target.shares_host_memory()) {
      image->download_to(moved.data());
    } else {
      target.upload(moved.data(), image->data(), image->values() * sizeof(float));
    }
    *image = std::move(moved);
  }
}

}  // namespace

MemoryPlan plan_registration(const Executor& executor, const Grid& fixed, const Grid& moving,
                             const RegistrationSettings& settings) {
  return Layout::choose(executor, fixed, moving, settings).plan;
}

Registration register_volumes(Executor& executor, const RegistrationInputs& inputs,
                              const RegistrationSettings& settings, const Progress& progress) {
  Layout layout = Layout::choose(executor, inputs.fixed.grid, inputs.moving.grid, settings);
  Registration registration;
  registration.field = Volume::field(inputs.fixed.grid.every(settings.step));
  // The host has nothing else to do while a GPU works.
  std::future<void> pages_ready = std::async(executor.shares_host_memory() ? std::launch::deferred : std::launch::async,
                                             [&] { registration.field.memory.touch(); });
  const auto scan_of = [](const Volume& volume, const std::optional<Volume>& mask) {
    return Scan(volume, mask ? &*mask : nullptr);
  };
  const Scan fixed = scan_of(inputs.fixed, inputs.fixed_mask), moving = scan_of(inputs.moving, inputs.moving_mask);

  std::unique_ptr<Executor> host;
  NodeResult result;
  if (fixed.is_blank() || moving.is_blank()) {
    result = linear_result(executor, fixed.grid(), settings.initial.value_or(Affine{}), 0);
    registration.verdict.failure = std::string(fixed.is_blank() ? "the fixed" : "the moving") +
                                   " volume has nothing to match: its usable voxels are constant, or there are none";
  } else if (!settings.initial && are_identical(inputs.fixed, inputs.moving)) {
    // Exactly zero, where interpolation would leave traces.
    result = linear_result(executor, fixed.grid(), {}, 1);
    registration.verdict = {1, 1};
  } else if (layout.halvings == 0 || settings.model != Model::kDeformable) {
    result =
        register_in_one_piece(executor, fixed, moving, layout, settings, registration.verdict, progress.part(0, 0.95));
  } else {
    const double coarse_share = 1.5 / double(1 + (1 << 3 * layout.halvings));
    result = register_in_one_piece(executor, fixed, moving, layout, settings, registration.verdict,
                                   progress.part(0, coarse_share));
    host = make_cpu_executor();
    move_to(*host, result);
    result =
        refine_in_tiles(executor, *host, fixed, moving, layout, result, settings, progress.part(coarse_share, 0.95));
    const std::int64_t bytes_to_finish = 36 * result.grid.voxels() + layout.buffer_bytes();
    // A GPU finishes faster, and the CPU in memory that it has already.
    if (bytes_to_finish <= layout.memory_limit) move_to(executor, result);
  }

  registration.tiles = layout.plan.tiles;
  registration.tile = layout.plan.tile;
  pages_ready.get();
  registration.linear = result.linear;
  registration.statistics = write_unfolded_field(result, registration.field, layout.buffer_bytes());
  if (settings.with_confidence)
    registration.confidence = write_confidence(result, registration.field.grid, layout.buffer_bytes());
  progress(1);
  return registration;
}

}  // namespace volmatch
