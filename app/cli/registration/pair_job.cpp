#include "app/cli/registration/pair_job.h"

#include "app/cli/registration/pair_description.h"
#include "app/cli/registration/registration_options.h"
#include "app/cli/tools/inverse_message.h"
#include "app/cli/wording.h"
#include "core/available_memory.h"
#include "core/fields/warp.h"
#include "io/transform_file.h"
#include "io/write_volume.h"

namespace volmatch::app {
namespace {

Json to_json(const Decisions& decisions) {
  return {{"working_spacing", decisions.working_spacing},
          {"working_size", app::to_json(decisions.working_size)},
          {"detail", decisions.detail},
          {"block_levels", decisions.block_levels},
          {"stiffness", decisions.stiffness},
          {"precision_fit", decisions.precision_fit},
          {"spline_iterations", decisions.spline_iterations}};
}

}  // namespace

PairJob::PairJob(PairFiles files, const RegistrationSettings& settings, const CommonOptions& common)
    : files_(std::move(files)),
      settings_(settings),
      compress_(common.compress),
      reading_(common, {files_.fixed, files_.moving, files_.fixed_mask, files_.moving_mask}),
      fixed_(files_.fixed, reading_),
      moving_(files_.moving, reading_, fixed_) {
  if (!files_.fixed_mask.empty()) fixed_mask_.emplace(files_.fixed_mask, reading_, fixed_);
  if (!files_.moving_mask.empty()) moving_mask_.emplace(files_.moving_mask, reading_, fixed_);
  settings_.with_confidence = !files_.confidence.empty() || !files_.report.empty();
  settings_.with_dense_field = !files_.warped.empty() || !files_.inverse.empty();
}

void PairJob::check_outputs() const {
  const Grid grid = fixed_.grid().every(settings_.step);
  io::check_volume_output(files_.field, grid);
  if (!files_.warped.empty()) io::check_volume_output(files_.warped, fixed_.grid());
  if (!files_.confidence.empty()) io::check_volume_output(files_.confidence, grid);
  if (!files_.transform.empty()) io::check_transform_output(files_.transform);
  if (!files_.inverse.empty()) io::check_volume_output(files_.inverse, moving_.grid());
  if (!files_.report.empty()) report::check_report_output(files_.report);
}

Needs PairJob::host_needs() const {
  Needs needs;
  needs.inputs = fixed_.bytes() + moving_.bytes() + (fixed_mask_ ? fixed_mask_->bytes() : 0) +
                 (moving_mask_ ? moving_mask_->bytes() : 0);
  needs.other_host = files_.warped.empty() ? 0 : fixed_.grid().voxels() * size_of(moving_.header().type);
  if (!files_.inverse.empty()) needs.other_host += 12 * moving_.grid().voxels();
  needs.outputs =
      fixed_.grid().every(settings_.step).voxels() * (settings_.with_confidence ? 16 : 12) + needs.other_host;
  return needs;
}

Needs PairJob::needs(Executor& executor) const {
  Needs needs = host_needs();
  needs.plan = plan_registration(executor, fixed_.grid(), moving_.grid(), settings_);
  return needs;
}

void PairJob::read(std::launch moving_policy) {
  const Stopwatch clock;
  require_host_memory(host_needs().inputs + host_needs().outputs, "this registration (--step makes the field smaller)");
  auto moving = std::async(moving_policy, [this] { return moving_.read(); });
  inputs_.fixed = fixed_.read();
  if (fixed_mask_) inputs_.fixed_mask = fixed_mask_->read();
  if (moving_mask_) inputs_.moving_mask = moving_mask_->read();
  inputs_.moving = moving.get();
  seconds_.read = clock.seconds();
}

void PairJob::compute(Executor& executor, const Progress& progress) {
  const Needs planned = needs(executor);
  require_host_memory(planned.host(executor) - planned.inputs, "this registration, beside its inputs,");
  const Stopwatch clock;
  result_ = register_volumes(executor, inputs_, settings_, progress);
  const Workspace workspace(executor, settings_.memory_limit);
  const Transform field = Transform::borrowing(result_.finest_field());
  if (!files_.warped.empty()) warped_ = warp(workspace, inputs_.moving, field, fixed_.grid());
  if (!files_.inverse.empty()) inverted_ = invert(workspace, field, moving_.grid());
  seconds_.compute = clock.seconds();
  run_ = describe_run(executor);
}

void PairJob::write() {
  const Stopwatch clock;
  io::write_volume(files_.field, result_.field, {compress_});
  if (!files_.warped.empty()) io::write_volume(files_.warped, warped_, {compress_});
  if (!files_.inverse.empty()) write_inverse();
  if (!files_.confidence.empty()) io::write_volume(files_.confidence, *result_.confidence, {compress_});
  if (!files_.transform.empty()) io::write_transform(files_.transform, result_.linear);
  seconds_.write = clock.seconds();
  if (!files_.report.empty()) report::write_report(files_.report, inputs_, result_, report_text(summary()));
  seconds_.write = clock.seconds();
  seconds_.total = total_.seconds();
}

void PairJob::write_inverse() {
  const Inverse& inverse = inverted_;
  io::write_volume(files_.inverse, inverse.field, {compress_});
  print_inverse_quality(inverse);
  inverse_ = {{"overlap", inverse.overlap()}, {"unsolved_voxels", inverse.unsolved}};
  if (inverse.residual.count > 0) inverse_["residual"] = to_json(inverse.residual);
}

std::vector<HostMemory> PairJob::take_memory() {
  std::vector<HostMemory> blocks;
  for (Volume* volume : {&inputs_.fixed, &inputs_.moving, &result_.field}) blocks.push_back(std::move(volume->memory));
  for (std::optional<Volume>* volume : {&inputs_.fixed_mask, &inputs_.moving_mask, &result_.confidence}) {
    if (*volume) blocks.push_back(std::move((*volume)->memory));
  }
  return blocks;
}

Json PairJob::summary() const {
  const Verdict& verdict = result_.verdict;
  const FieldStatistics& field = result_.statistics;
  Json summary = new_summary(status(), {{"verdict", verdict.matched() ? "matched" : "not matched"}});
  if (!verdict.matched()) summary["reason"] = worded(verdict.failure);
  summary.update({
      {"fixed", files_.fixed.string()},
      {"moving", files_.moving.string()},
      {"similarity", {{"before", verdict.similarity_before}, {"after", verdict.similarity_after}}},
      {"unit", fixed_.grid().unit.name()},
      {"displacement",
       {{"min", field.shortest},
        {"mean", field.length_sum / double(result_.field.grid.voxels())},
        {"max", field.longest}}},
      {"jacobian", {{"min", field.least_jacobian}, {"max", field.greatest_jacobian}}},
      {"model", kModelNames[int(settings_.model)]},
      {"smoothness", settings_.smoothness},
      {"step", settings_.step},
      {"tiles", result_.tiles},
      {"decisions", to_json(result_.decisions)},
  });
  if (settings_.patch) summary["template"] = to_json(*settings_.patch);
  if (settings_.search) summary["search"] = to_json(*settings_.search);
  for (const auto& [key, file] :
       {std::pair{"fixed_mask", files_.fixed_mask}, {"moving_mask", files_.moving_mask}, {"initial", files_.initial}}) {
    if (!file.empty()) summary[key] = file.string();
  }
  if (!inverse_.is_null()) summary["inverse"] = inverse_;
  summary.update(run_);
  summary["seconds"] = to_json(seconds_);
  return summary;
}

}  // namespace volmatch::app
