#include "app/library/pair/pair_job.h"

#include "app/library/jobs/device.h"
#include "app/library/jobs/inverse_message.h"
#include "app/library/jobs/option_values.h"
#include "app/library/pair/guidance_description.h"
#include "app/library/pair/initial_transform.h"
#include "app/library/pair/pair_description.h"
#include "app/report/pictures.h"
#include "core/available_memory.h"
#include "core/fields/pose.h"
#include "io/output_file.h"
#include "io/transform_file.h"

namespace volmatch {
namespace {

struct GridOutputKind {
  /// Empty for the field, which its three components mark.
  const char* quantity;
  GridOutput output;
  Path PairFiles::*file;
  bool RegistrationSettings::*is_held;
  VolumeSink* Sinks::*sink;
  const Volume& (*volume)(const Registration&);

  /// With names, three components are not taken for a displacement.
  io::Quantity described() const {
    return output == GridOutput::kUncertaintyAxes ? io::Quantity{quantity, {"x", "y", "z"}} : io::Quantity{quantity};
  }
};

/// In the order of GridOutput.
constexpr GridOutputKind kGridOutputs[] = {
    {"", GridOutput::kField, &PairFiles::field, &RegistrationSettings::with_field, &Sinks::field,
     [](const Registration& result) -> const Volume& { return result.field; }},
    {"confidence", GridOutput::kConfidence, &PairFiles::confidence, &RegistrationSettings::with_confidence,
     &Sinks::confidence, [](const Registration& result) -> const Volume& { return *result.confidence; }},
    {"uncertainty", GridOutput::kUncertainty, &PairFiles::uncertainty, &RegistrationSettings::with_uncertainty,
     &Sinks::uncertainty, [](const Registration& result) -> const Volume& { return *result.uncertainty; }},
    {"uncertainty_axes", GridOutput::kUncertaintyAxes, &PairFiles::uncertainty_axes,
     &RegistrationSettings::with_uncertainty_axes, &Sinks::uncertainty_axes,
     [](const Registration& result) -> const Volume& { return *result.uncertainty_axes; }}};

/// A file is written fastest in one pass. But a large pair is to take no more memory than a small one.
std::int64_t most_held_output_bytes(const JobOptions& options, bool is_large) {
  const std::int64_t free = available_host_memory(), share = lesser(free, options.memory.value_or(free)) / 16;
  return is_large ? lesser<std::int64_t>(share, 512 << 20) : share;
}

/// `held` has no voxels if the input is streamed.
Volume part_of(const InputVolume& input, const Volume& held, const Box& box) {
  if (held.memory.size() > 0) return copy_box_of(ArraySource(held), box);
  Volume part = copy_box_of(*input.open(), box);
  input.require_unchanged();
  return part;
}

}  // namespace

PairJob::PairJob(PairFiles files, std::unique_ptr<PairSource> source, RegistrationSettings settings,
                 const WarpedOptions& warped, const JobOptions& options)
    : files_(std::move(files)),
      settings_(std::move(settings)),
      warped_options_(warped),
      options_(options),
      source_(std::move(source)),
      fixed_grid_(source_->headers().fixed.grid()),
      moving_grid_(source_->headers().moving.grid()),
      output_grid_(region_grid(fixed_grid_, settings_)) {
  settings_.guidance_size = source_->headers().guides.size();
  if (!files_.warped.empty()) warped.check(source_->headers().moving.header().type);
  for (const GridOutputKind& kind : kGridOutputs) settings_.*kind.is_held = !(files_.*kind.file).empty();
  settings_.with_field |= !files_.report.empty();
  settings_.with_confidence |= !files_.report.empty();
  settings_.with_dense_field |=
      (!files_.warped.empty() && settings_.model == Model::kDeformable) || !files_.inverse.empty();
  if (settings_.region) {
    source_->allow_streaming(0);
  } else if (files_.warped.empty() && files_.report.empty()) {
    source_->allow_streaming(settings_.bricks.most_whole_voxels);
  }
}

void PairJob::stand_alone() {
  is_alone_ = true;
  for (const GridOutputKind& kind : kGridOutputs) {
    if ((files_.*kind.file).empty() || is_needed_whole(kind.output)) continue;
    settings_.*kind.is_held = bytes_of(kind.output) <= most_held_output_bytes(options_, is_large());
  }
}

void PairJob::keep(GridOutput output) { settings_.*kGridOutputs[int(output)].is_held = true; }

void PairJob::send(GridOutput output, VolumeSink& sink) {
  if (is_needed_whole(output))
    throw UsageError(
        "a report, or a file that is made from the field, needs the results in host memory, so they cannot go "
        "elsewhere");
  sinks_.*kGridOutputs[int(output)].sink = &sink;
  settings_.*kGridOutputs[int(output)].is_held = false;
}

bool PairJob::is_needed_whole(GridOutput output) const {
  return (!files_.report.empty() && output <= GridOutput::kConfidence) ||
         (output == GridOutput::kField && settings_.with_dense_field && settings_.step == 1);
}

bool PairJob::is_large() const { return has_large_parts(fixed_grid_, moving_grid_, settings_); }

io::DicomPair PairJob::dicom_pair(bool is_inverse) const {
  const auto &fixed = source_->headers().fixed.header().dicom, &moving = source_->headers().moving.header().dicom;
  return is_inverse ? io::DicomPair{moving, fixed} : io::DicomPair{fixed, moving};
}

void PairJob::start_from(const Affine& pose) {
  settings_.initial = pose;
  settings_.initial_field = nullptr;
}

void PairJob::check_outputs() const {
  const Grid grid = field_grid();
  if (!files_.field.empty()) io::check_volume_output(files_.field, grid, dicom_pair());
  if (!files_.warped.empty())
    io::check_series_output(files_.warped, output_grid_, source_->headers().moving.header().type);
  for (const Path& file : {files_.confidence, files_.uncertainty, files_.uncertainty_axes}) {
    if (!file.empty()) io::check_series_output(file, grid, PixelType::kFloat32);
  }
  if (!files_.transform.empty()) io::check_transform_output(files_.transform, dicom_pair());
  if (!files_.inverse.empty()) io::check_volume_output(files_.inverse, moving_grid_, dicom_pair(/*is_inverse=*/true));
  if (!files_.body_table.empty()) io::check_writable(files_.body_table);
  if (!files_.report.empty()) report::check_report_output(files_.report);
}

Needs PairJob::host_needs() const {
  const int fixed_bytes = size_of(source_->headers().fixed.header().type);
  const int moving_bytes = size_of(source_->headers().moving.header().type);
  const Grid fixed = fixed_grid_.cropped(fixed_part(fixed_grid_, settings_));
  const std::int64_t moving_voxels =
      settings_.region ? count(moving_part(fixed, moving_grid_, settings_).size) : moving_grid_.voxels();
  Needs needs{.plan = {}, .inputs = source_->bytes()};
  if (!files_.warped.empty()) needs.outputs += output_grid_.voxels() * moving_bytes;
  if (!files_.inverse.empty()) needs.outputs += 12 * moving_voxels;
  needs.other_host = needs.outputs;
  // The voxels around a region are held if they are few, and for the outputs that show them.
  const bool shows_voxels = !files_.warped.empty() || !files_.report.empty();
  if (settings_.region && (shows_voxels || !is_large()))
    needs.other_host += fixed.voxels() * fixed_bytes + moving_voxels * moving_bytes;
  for (const GridOutputKind& kind : kGridOutputs)
    needs.outputs += settings_.*kind.is_held || !(files_.*kind.file).empty() ? bytes_of(kind.output) : 0;
  return needs;
}

Needs PairJob::needs(Executor& executor) const {
  Needs needs = host_needs();
  needs.plan = plan_registration(executor, fixed_grid_, moving_grid_, settings_);
  return needs;
}

void PairJob::read(ReadOrder order) {
  const Stopwatch clock;
  const Needs needs = host_needs();
  std::int64_t held = needs.inputs + needs.other_host;
  for (const GridOutputKind& kind : kGridOutputs) held += settings_.*kind.is_held ? bytes_of(kind.output) : 0;
  require_host_memory(held, options_.client.worded({"this registration (", Setting::kStep, " and ", Setting::kRegion,
                                                    " make it smaller)"}));
  if (const PairHeaders& headers = source_->headers(); headers.initial)
    read_initial(*headers.initial, headers.fixed, headers.reading, settings_);
  source_->read(order);
  settings_.guidance = source_->take_guidance();
  seconds_.read = clock.seconds();
}

void PairJob::compute(Executor& executor, const Progress& progress) {
  const Needs planned = needs(executor);
  require_host_memory(planned.host(executor) - planned.inputs, "this registration, beside its inputs,");
  open_streamed_files();
  const std::vector<std::unique_ptr<Executor>> helpers = start_helpers(executor, planned);
  Extras extras{sinks_};
  for (const std::unique_ptr<Executor>& helper : helpers) extras.helpers.push_back(helper.get());
  const Stopwatch clock;
  result_ = source_->match(executor, settings_, extras, progress);
  for (const Message& warning : warnings_of(result_, settings_, files_)) options_.client.warn(warning);
  if (settings_.guidance) conclude_guidance();
  settings_.initial_field = nullptr;
  // Only a report shows it, and the other outputs can use the room.
  if (is_alone_ && files_.report.empty()) source_->inputs().fixed.memory = {};
  derive({executor, settings_.memory_limit});
  seconds_.compute = clock.seconds();
  // And the buffers for writing can use this.
  if (is_alone_) source_->inputs().moving.memory = {};
  run_ = describe_run(executor);
  for (const Executor* helper : extras.helpers) run_["helpers"].push_back(helper->id());
}

void PairJob::conclude_guidance() {
  const std::shared_ptr<const Guidance> guidance = std::move(settings_.guidance);
  guidance_ = describe_guidance(*guidance, result_.guidance, files_);
  if (guidance->bodies) body_table_ = format_body_table(*guidance->bodies, result_.guidance.bodies);
  if (result_.decisions.outcome == Outcome::kStart) return;
  for (const Message& warning : guidance_warnings(guidance_, files_)) options_.client.warn(warning);
}

void PairJob::open_streamed_files() {
  for (const GridOutputKind& kind : kGridOutputs) {
    const Path& file = files_.*kind.file;
    if (file.empty() || settings_.*kind.is_held) continue;
    streamed_files_.push_back(io::create_volume(file, field_grid(), components_of(kind.output),
                                                options_.writing(kind.described(), dicom_pair())));
    sinks_.*kind.sink = streamed_files_.back().get();
  }
}

std::vector<std::unique_ptr<Executor>> PairJob::start_helpers(Executor& first, const Needs& needs) const {
  if (!is_alone_ || !is_large() || settings_.model != Model::kDeformable) return {};
  std::vector<std::string> names = further_devices(options_.device, first.id(), 1);
  const std::int64_t spare = available_host_memory() - (needs.host(first) - needs.inputs);
  const std::int64_t each = plan_memory(first, fixed_grid_, moving_grid_, settings_).host_bytes;
  names.resize(clamped<std::int64_t>(spare / greater<std::int64_t>(1, each), 0, std::ssize(names)));
  return start_devices(names, options_);
}

void PairJob::derive(const Workspace& workspace) {
  if (!files_.inverse.empty()) {
    const Transform field = Transform::borrowing(result_.finest_field());
    inverted_ = invert(
        workspace, field,
        settings_.region ? moving_grid_.cropped(reached_voxels(field, output_grid_, moving_grid_)) : moving_grid_);
  }
  if (files_.warped.empty() && files_.report.empty()) return;
  const Transform transform = result_.transform();
  RegistrationInputs parts;
  if (const PairHeaders& headers = source_->headers(); settings_.region) {
    if (!files_.report.empty()) parts.fixed = part_of(headers.fixed, source_->inputs().fixed, *settings_.region);
    parts.moving = part_of(headers.moving, source_->inputs().moving,
                           reached_voxels(transform, output_grid_, moving_grid_, kWarpMargin));
  }
  const RegistrationInputs& shown = settings_.region ? parts : source_->inputs();
  if (!files_.warped.empty())
    warped_ = warp(workspace, shown.moving, transform, output_grid_, warped_options_.for_image(shown.moving));
  if (!files_.report.empty()) pictures_ = report::pictures_as_json(workspace, shown, result_);
}

void PairJob::write() {
  const Stopwatch clock;
  write_volumes();
  if (!files_.inverse.empty()) describe_inverse();
  if (!files_.transform.empty()) io::write_transform(files_.transform, result_.linear, fixed_grid_.unit, dicom_pair());
  if (!files_.body_table.empty()) io::write_text(files_.body_table, body_table_);
  seconds_.write = clock.seconds();
  if (!files_.report.empty())
    report::write_report(files_.report, result_.verdict.matched(), pictures_, report_text(summary()));
  seconds_.write = clock.seconds();
  seconds_.total = total_.seconds();
}

void PairJob::write_volumes() {
  std::vector<io::OutputTask> tasks;
  const auto add = [&](const Path& file, const Volume& volume, const io::Quantity& quantity, bool is_inverse = false) {
    const io::WriteOptions writing = options_.writing(quantity, dicom_pair(is_inverse));
    tasks.push_back({file, [&, writing] { io::write_volume(file, volume, writing); }});
  };
  auto streamed = streamed_files_.begin();
  for (const GridOutputKind& kind : kGridOutputs) {
    const Path& file = files_.*kind.file;
    if (file.empty()) continue;
    if (settings_.*kind.is_held) {
      add(file, kind.volume(result_), kind.described());
    } else {
      tasks.push_back({file, std::bind_front(&io::FileSink::commit, streamed++->get())});
    }
  }
  if (!files_.warped.empty()) add(files_.warped, warped_, {});
  if (!files_.inverse.empty()) add(files_.inverse, inverted_.field, {}, /*is_inverse=*/true);
  io::write_side_by_side(tasks);
}

void PairJob::describe_inverse() {
  const Inverse& inverse = inverted_;
  tell_inverse_quality(inverse, options_.client);
  inverse_ = {{"overlap", inverse.overlap()}, {"unsolved_voxels", inverse.unsolved}};
  if (inverse.residual.count > 0) inverse_["residual"] = to_json(inverse.residual);
}

std::vector<HostMemory> PairJob::take_memory() {
  std::vector<HostMemory> blocks;
  RegistrationInputs& inputs = source_->inputs();
  for (Volume* volume : {&inputs.fixed, &inputs.moving, &result_.field}) blocks.push_back(std::move(volume->memory));
  for (std::optional<Volume>* volume : {&inputs.fixed_mask, &inputs.moving_mask, &result_.confidence,
                                        &result_.uncertainty, &result_.uncertainty_axes}) {
    if (*volume) blocks.push_back(std::move((*volume)->memory));
  }
  return blocks;
}

Json PairJob::summary() const {
  const FieldStatistics& field = result_.statistics;
  const Grid measured = settings_.with_field || sinks_.field != nullptr ? field_grid() : output_grid_;
  const Pose pose = pose_of(result_.linear, fixed_grid_.centre());
  Json summary = new_summary(status(), describe_verdict(result_, settings_, options_.client));
  summary.update({
      {"fixed", files_.fixed.string()},
      {"moving", files_.moving.string()},
      {"unit", fixed_grid_.unit.name()},
      {"uncertainty", to_json(result_.typical_uncertainty)},
      {"unmeasured_direction", result_.unmeasured_direction ? to_json(*result_.unmeasured_direction) : Json()},
      {"resolution", to_json(result_.resolution)},
      {"displacement",
       {{"min", field.shortest}, {"mean", field.length_sum / double(measured.voxels())}, {"max", field.longest}}},
      {"jacobian",
       {{"min", field.least_jacobian}, {"max", field.greatest_jacobian}, {"sd_log", result_.log_jacobian_deviation}}},
      {"pose", {{"rotation_degrees", to_json(pose.rotation_degrees)}, {"translation", to_json(pose.translation)}}},
      {"model", kModelNames[int(settings_.model)]},
      {"smoothness", settings_.smoothness},
      {"step", settings_.step},
      {"tiles", result_.decisions.tiles},
      {"decisions", to_json(result_.decisions)},
  });
  for (int axis = 0; settings_.region && axis < 3; ++axis)
    summary["region"].push_back({settings_.region->first[axis], settings_.region->end()[axis]});
  if (settings_.max_shift) summary["max_shift"] = *settings_.max_shift;
  if (settings_.along) summary["along"] = kAxisNames[*settings_.along];
  summary.update(guidance_);
  if (settings_.patch) summary["template"] = to_json(*settings_.patch);
  if (settings_.search) summary["search"] = to_json(*settings_.search);
  for (const auto& [key, file] :
       {std::pair{"fixed_mask", files_.fixed_mask}, {"moving_mask", files_.moving_mask}, {"initial", files_.initial}}) {
    if (!file.empty()) summary[key] = file.string();
  }
  if (!inverse_.is_null()) summary["inverse"] = inverse_;
  summary.update(costs());
  return summary;
}

Json PairJob::costs() const {
  Json costs = run_;
  costs["seconds"] = to_json(seconds_);
  return costs;
}

}  // namespace volmatch
