#include "app/cli/registration/pair_job.h"

#include "app/cli/registration/initial_transform.h"
#include "app/cli/registration/pair_description.h"
#include "app/cli/registration/registration_options.h"
#include "app/cli/tools/inverse_message.h"
#include "app/cli/wording.h"
#include "app/report/pictures.h"
#include "core/available_memory.h"
#include "core/fields/pose.h"
#include "io/transform_file.h"
#include "io/write_volume.h"

namespace volmatch::app {
namespace {

/// An image on the field's grid that says how far to trust the field.
struct QualityMap {
  const char* name;
  Path PairFiles::*file;
  bool RegistrationSettings::*is_computed;
  std::optional<Volume> Registration::*volume;
};

constexpr QualityMap kQualityMaps[] = {
    {"confidence", &PairFiles::confidence, &RegistrationSettings::with_confidence, &Registration::confidence},
    {"uncertainty", &PairFiles::uncertainty, &RegistrationSettings::with_uncertainty, &Registration::uncertainty}};

}  // namespace

PairJob::PairJob(PairFiles files, std::unique_ptr<PairSource> source, RegistrationSettings settings,
                 const WarpedOptions& warped, const CommonOptions& common)
    : files_(std::move(files)),
      settings_(std::move(settings)),
      warped_options_(warped),
      compress_(common.compress),
      source_(std::move(source)),
      fixed_grid_(source_->headers().fixed.grid()),
      moving_grid_(source_->headers().moving.grid()) {
  if (!files_.warped.empty()) warped.background.check(source_->headers().moving.header().type);
  settings_.with_field = !files_.field.empty() || !files_.report.empty();
  for (const QualityMap& map : kQualityMaps) settings_.*map.is_computed = !(files_.*map.file).empty();
  settings_.with_confidence |= !files_.report.empty();
  settings_.with_dense_field |=
      (!files_.warped.empty() && settings_.model == Model::kDeformable) || !files_.inverse.empty();
}

void PairJob::start_from(const Affine& pose) {
  settings_.initial = pose;
  settings_.initial_field = nullptr;
}

void PairJob::check_outputs() const {
  const Grid grid = fixed_grid_.every(settings_.step);
  if (!files_.field.empty()) io::check_volume_output(files_.field, grid);
  if (!files_.warped.empty())
    io::check_series_output(files_.warped, fixed_grid_, source_->headers().moving.header().type);
  for (const QualityMap& map : kQualityMaps) {
    if (const Path& file = files_.*map.file; !file.empty()) io::check_series_output(file, grid, PixelType::kFloat32);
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
  int voxel_bytes = settings_.with_field ? 12 : 0;
  for (const QualityMap& map : kQualityMaps) voxel_bytes += settings_.*map.is_computed ? 4 : 0;
  needs.outputs = fixed_grid_.every(settings_.step).voxels() * voxel_bytes + needs.other_host;
  return needs;
}

Needs PairJob::needs(Executor& executor) const {
  Needs needs = host_needs();
  needs.plan = plan_registration(executor, fixed_grid_, moving_grid_, settings_);
  return needs;
}

void PairJob::read(std::launch moving_policy) {
  const Stopwatch clock;
  require_host_memory(host_needs().inputs + host_needs().outputs, "this registration (--step makes the field smaller)");
  if (!files_.initial.empty())
    read_initial(files_.initial, source_->headers().fixed, source_->headers().reading, settings_);
  source_->read(moving_policy);
  seconds_.read = clock.seconds();
}

void PairJob::compute(Executor& executor, const Progress& progress) {
  const Needs planned = needs(executor);
  require_host_memory(planned.host(executor) - planned.inputs, "this registration, beside its inputs,");
  const Stopwatch clock;
  result_ = source_->match(executor, settings_, progress);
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
  if (!files_.field.empty()) io::write_volume(files_.field, result_.field, {compress_});
  if (!files_.warped.empty()) io::write_volume(files_.warped, warped_, {compress_});
  if (!files_.inverse.empty()) write_inverse();
  for (const QualityMap& map : kQualityMaps) {
    if (const Path& file = files_.*map.file; !file.empty())
      io::write_volume(file, *(result_.*map.volume), {compress_, {map.name}});
  }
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
  print_inverse_quality(inverse);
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
  const Grid measured = result_.field.grid.voxels() > 0 ? result_.field.grid : fixed_grid_;
  const Pose pose = pose_of(result_.linear, fixed_grid_.centre());
  Json summary = new_summary(status(), {{"verdict", verdict.matched() ? "matched" : "not matched"}});
  if (!verdict.matched()) summary["reason"] = worded(verdict.failure);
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

}  // namespace volmatch::app
