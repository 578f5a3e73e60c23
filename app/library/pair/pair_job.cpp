#include "app/library/pair/pair_job.h"

#include "app/library/pair/initial_transform.h"
#include "app/library/pair/pair_description.h"
#include "app/library/jobs/option_values.h"
#include "app/library/jobs/inverse_message.h"
#include "app/report/pictures.h"
#include "core/available_memory.h"
#include "core/fields/pose.h"
#include "io/transform_file.h"
#include "io/write_volume.h"

namespace volmatch {
namespace {

struct GridOutputKind {
  /// Empty for the field, which its three components mark.
  const char* quantity;
  int components;
  Path PairFiles::*file;
  bool RegistrationSettings::*is_held;
  VolumeSink* Sinks::*sink;
  const Volume& (*volume)(const Registration&);
};

/// In the order of GridOutput.
constexpr GridOutputKind kGridOutputs[] = {
    {"", 3, &PairFiles::field, &RegistrationSettings::with_field, &Sinks::field,
     [](const Registration& result) -> const Volume& { return result.field; }},
    {"confidence", 1, &PairFiles::confidence, &RegistrationSettings::with_confidence, &Sinks::confidence,
     [](const Registration& result) -> const Volume& { return *result.confidence; }},
    {"uncertainty", 1, &PairFiles::uncertainty, &RegistrationSettings::with_uncertainty, &Sinks::uncertainty,
     [](const Registration& result) -> const Volume& { return *result.uncertainty; }}};

}  // namespace

PairJob::PairJob(PairFiles files, std::unique_ptr<PairSource> source, RegistrationSettings settings,
                 const WarpedOptions& warped, const JobOptions& options)
    : files_(std::move(files)),
      settings_(std::move(settings)),
      warped_options_(warped),
      client_(options.client),
      compress_(options.compress),
      source_(std::move(source)),
      fixed_grid_(source_->headers().fixed.grid()),
      moving_grid_(source_->headers().moving.grid()) {
  if (!files_.warped.empty()) warped.check(source_->headers().moving.header().type);
  for (const GridOutputKind& kind : kGridOutputs) settings_.*kind.is_held = !(files_.*kind.file).empty();
  settings_.with_field |= !files_.report.empty();
  settings_.with_confidence |= !files_.report.empty();
  settings_.with_dense_field |=
      (!files_.warped.empty() && settings_.model == Model::kDeformable) || !files_.inverse.empty();
  if (files_.warped.empty() && files_.report.empty()) source_->allow_streaming();
}

void PairJob::keep(GridOutput output) { settings_.*kGridOutputs[int(output)].is_held = true; }

void PairJob::send(GridOutput output, VolumeSink& sink) {
  if (is_needed_whole(output))
    throw UsageError("a report needs the field and the confidence in host memory, so they cannot go elsewhere");
  sinks_.*kGridOutputs[int(output)].sink = &sink;
  settings_.*kGridOutputs[int(output)].is_held = false;
}

bool PairJob::is_needed_whole(GridOutput output) const {
  return (!files_.report.empty() && output != GridOutput::kUncertainty) ||
         (output == GridOutput::kField && settings_.with_dense_field && settings_.step == 1);
}

void PairJob::start_from(const Affine& pose) {
  settings_.initial = pose;
  settings_.initial_field = nullptr;
}

void PairJob::check_outputs() const {
  const Grid grid = field_grid();
  if (!files_.field.empty()) io::check_volume_output(files_.field, grid);
  if (!files_.warped.empty())
    io::check_series_output(files_.warped, fixed_grid_, source_->headers().moving.header().type);
  for (const Path& file : {files_.confidence, files_.uncertainty}) {
    if (!file.empty()) io::check_series_output(file, grid, PixelType::kFloat32);
  }
  if (!files_.transform.empty()) io::check_transform_output(files_.transform);
  if (!files_.inverse.empty()) io::check_volume_output(files_.inverse, moving_grid_);
  if (!files_.report.empty()) report::check_report_output(files_.report);
}

Needs PairJob::host_needs() const {
  Needs needs;
  needs.inputs = source_->bytes();
  needs.other_host =
      files_.warped.empty() ? 0 : fixed_grid_.voxels() * size_of(source_->headers().moving.header().type);
  if (!files_.inverse.empty()) needs.other_host += 12 * moving_grid_.voxels();
  needs.outputs = needs.other_host;
  for (const GridOutputKind& kind : kGridOutputs)
    needs.outputs += settings_.*kind.is_held ? field_grid().voxels() * 4 * kind.components : 0;
  return needs;
}

Needs PairJob::needs(Executor& executor) const {
  Needs needs = host_needs();
  needs.plan = plan_registration(executor, fixed_grid_, moving_grid_, settings_);
  return needs;
}

void PairJob::read(std::launch moving_policy) {
  const Stopwatch clock;
  require_host_memory(host_needs().inputs + host_needs().outputs, client_.worded({"this registration (", Setting::kStep, " makes the field smaller)"}));
  if (!files_.initial.empty())
    read_initial(files_.initial, source_->headers().fixed, source_->headers().reading, settings_);
  source_->read(moving_policy);
  seconds_.read = clock.seconds();
}

void PairJob::compute(Executor& executor, const Progress& progress) {
  const Needs planned = needs(executor);
  require_host_memory(planned.host(executor) - planned.inputs, "this registration, beside its inputs,");
  const Stopwatch clock;
  result_ = source_->match(executor, settings_, sinks_, progress);
  settings_.initial_field = nullptr;
  const Workspace workspace(executor, settings_.memory_limit);
  if (!files_.warped.empty()) {
    const Volume& moving = source_->inputs().moving;
    warped_ = warp(workspace, moving, result_.transform(), fixed_grid_, warped_options_.for_image(moving));
  }
  if (!files_.inverse.empty())
    inverted_ = invert(workspace, Transform::borrowing(result_.finest_field()), moving_grid_);
  if (!files_.report.empty()) pictures_ = report::pictures_as_json(workspace, source_->inputs(), result_);
  seconds_.compute = clock.seconds();
  run_ = describe_run(executor);
}

void PairJob::write() {
  const Stopwatch clock;
  for (const GridOutputKind& kind : kGridOutputs) {
    if (const Path& file = files_.*kind.file; !file.empty())
      io::write_volume(file, kind.volume(result_), {compress_, {kind.quantity}});
  }
  if (!files_.warped.empty()) io::write_volume(files_.warped, warped_, {compress_});
  if (!files_.inverse.empty()) write_inverse();
  if (!files_.transform.empty()) io::write_transform(files_.transform, result_.linear, fixed_grid_.unit);
  seconds_.write = clock.seconds();
  if (!files_.report.empty())
    report::write_report(files_.report, result_.verdict.matched(), pictures_, report_text(summary()));
  seconds_.write = clock.seconds();
  seconds_.total = total_.seconds();
}

void PairJob::write_inverse() {
  const Inverse& inverse = inverted_;
  io::write_volume(files_.inverse, inverse.field, {compress_});
  tell_inverse_quality(inverse, client_);
  inverse_ = {{"overlap", inverse.overlap()}, {"unsolved_voxels", inverse.unsolved}};
  if (inverse.residual.count > 0) inverse_["residual"] = to_json(inverse.residual);
}

std::vector<HostMemory> PairJob::take_memory() {
  std::vector<HostMemory> blocks;
  RegistrationInputs& inputs = source_->inputs();
  for (Volume* volume : {&inputs.fixed, &inputs.moving, &result_.field}) blocks.push_back(std::move(volume->memory));
  for (std::optional<Volume>* volume :
       {&inputs.fixed_mask, &inputs.moving_mask, &result_.confidence, &result_.uncertainty}) {
    if (*volume) blocks.push_back(std::move((*volume)->memory));
  }
  return blocks;
}

Json PairJob::summary() const {
  const Verdict& verdict = result_.verdict;
  const FieldStatistics& field = result_.statistics;
  const Grid measured = settings_.with_field || sinks_.field != nullptr ? field_grid() : fixed_grid_;
  const Pose pose = pose_of(result_.linear, fixed_grid_.centre());
  Json summary = new_summary(status(), {{"verdict", verdict.matched() ? "matched" : "not matched"}});
  if (!verdict.matched()) summary["reason"] = client_.worded(verdict.failure);
  summary.update({
      {"fixed", files_.fixed.string()},
      {"moving", files_.moving.string()},
      {"similarity", {{"before", verdict.similarity_before}, {"after", verdict.similarity_after}}},
      {"checks", to_json(verdict.checks)},
      {"unsupported", verdict.unsupported},
      {"unit", fixed_grid_.unit.name()},
      {"uncertainty", to_json(result_.typical_uncertainty)},
      {"resolution", to_json(result_.resolution)},
      {"displacement",
       {{"min", field.shortest}, {"mean", field.length_sum / double(measured.voxels())}, {"max", field.longest}}},
      {"jacobian", {{"min", field.least_jacobian}, {"max", field.greatest_jacobian}}},
      {"pose", {{"rotation_degrees", to_json(pose.rotation_degrees)}, {"translation", to_json(pose.translation)}}},
      {"model", kModelNames[int(settings_.model)]},
      {"smoothness", settings_.smoothness},
      {"step", settings_.step},
      {"tiles", result_.decisions.tiles},
      {"decisions", to_json(result_.decisions)},
  });
  if (settings_.max_shift) summary["max_shift"] = *settings_.max_shift;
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

}  // namespace volmatch
