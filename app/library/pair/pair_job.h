// One registration from its inputs to its outputs, in phases, so that a batch can overlap them.
#pragma once

#include "app/library/jobs/needs.h"
#include "app/library/jobs/stopwatch.h"
#include "app/library/jobs/summary.h"
#include "app/library/jobs/warped_options.h"
#include "app/library/pair/pair_source.h"
#include "app/library/transforms.h"
#include "io/write_volume.h"

namespace volmatch {

/// The results that lie on the field's grid.
enum class GridOutput { kField, kConfidence, kUncertainty, kUncertaintyAxes };

inline int components_of(GridOutput output) {
  return output == GridOutput::kField || output == GridOutput::kUncertaintyAxes ? 3 : 1;
}

class PairJob {
 public:
  PairJob(PairFiles files, std::unique_ptr<PairSource> source, RegistrationSettings settings,
          const WarpedOptions& warped, const JobOptions& options);

  const PairFiles& files() const { return files_; }
  const PairSource& source() const { return *source_; }
  const RegistrationSettings& settings() const { return settings_; }
  /// The fixed voxels that the outputs cover.
  const Grid& output_grid() const { return output_grid_; }
  Grid field_grid() const { return output_grid().every(settings_.step); }
  /// Says that it is no part of a batch. It then writes large outputs while it computes, and shares a large pair out
  /// among all GPUs.
  void stand_alone();
  /// Has `compute` leave it in `result`, whether or not it has a file.
  void keep(GridOutput output);
  /// Has `compute` write it to `sink` in place of memory. Throws UsageError if another output is made from it.
  void send(GridOutput output, VolumeSink& sink);
  /// Throws what `write` would for these names and places.
  void check_outputs() const;
  /// Replaces the initial transform, after `read`.
  void start_from(const Affine& pose);

  Needs needs(Executor& executor) const;
  void read(ReadOrder order = ReadOrder::kSideBySide);
  void compute(Executor& executor, const Progress& progress);
  void write();
  /// Gives up the volumes and the field.
  std::vector<HostMemory> take_memory();

  /// These need `compute`.
  ExitStatus status() const {
    return result_.verdict.matched() || settings_.force ? ExitStatus::kDone : ExitStatus::kNoMatch;
  }
  const Registration& result() const { return result_; }
  /// Empty without bodies.
  const std::string& body_table() const { return body_table_; }
  Json summary() const;
  /// The part of the summary that tells of the device and the time.
  Json costs() const;
  /// Comes last, but for `costs`.
  Registration take_result() { return std::move(result_); }

 private:
  /// Whether another output is made from it.
  bool is_needed_whole(GridOutput output) const;
  /// Whether the fixed voxels are too many to be registered at once.
  bool is_large() const;
  std::int64_t bytes_of(GridOutput output) const { return field_grid().voxels() * 4 * components_of(output); }
  io::DicomPair dicom_pair(bool is_inverse = false) const;
  Needs host_needs() const;
  void open_streamed_files();
  std::vector<std::unique_ptr<Executor>> start_helpers(Executor& first, const Needs& needs) const;
  /// The outputs that are made from the field.
  void derive(const Workspace& workspace);
  /// Says what became of the guidance, and lets go of it.
  void conclude_guidance();
  void write_volumes();
  void describe_inverse();

  Stopwatch total_;
  PairFiles files_;
  RegistrationSettings settings_;
  WarpedOptions warped_options_;
  JobOptions options_;
  bool is_alone_ = false;
  Sinks sinks_;
  std::vector<std::unique_ptr<io::FileSink>> streamed_files_;
  std::unique_ptr<PairSource> source_;
  const Grid &fixed_grid_, &moving_grid_;
  Grid output_grid_;
  Registration result_;
  Volume warped_;
  Inverse inverted_;
  std::string pictures_, body_table_;
  Json guidance_ = Json::object();
  Json run_;
  Json inverse_;
  Seconds seconds_;
};

}  // namespace volmatch
