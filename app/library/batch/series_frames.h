// The frames of a 4D volume, each of which is registered to one of them.
#pragma once

#include "app/library/batch/batch_plan.h"
#include "app/library/batch/increment.h"
#include "app/library/pair/pair_job.h"

namespace volmatch {

/// Whether a batch's argument is a volume, and not a list of pairs.
bool names_series(const Path& input, const JobOptions& common);

/// It holds memory of the workers, so it must not outlive them.
class SeriesFrames {
 public:
  /// Reads the headers, and checks the reference and the channel against them.
  SeriesFrames(const BatchRequest& options, const JobOptions& common);

  int count() const { return shape_.frames; }
  const PairHeaders& headers() const { return headers_; }
  std::int64_t bytes() const { return headers_.fixed.bytes() + headers_.mask_bytes() + headers_.guides.bytes(); }
  /// Empty if the corrected series is not asked for.
  const Path& corrected_file() const { return corrected_file_; }
  void check_output() const;

  void read();
  /// Makes the mean of the frames the reference, after `read`.
  void take_mean_as_reference(Executor& executor, const RegistrationSettings& settings);
  const Volume& reference() const { return shared_.fixed; }
  /// Its `read` needs this one's. It must not outlive this.
  std::unique_ptr<PairSource> source_of(int frame);
  /// The frame as it was read, for the increment after it. The frames between it and the reference are done by then.
  MaskedScan scan_of(int frame);
  /// Needs every frame to have been registered.
  void write_corrected() const;
  /// Gives up the frames as they were read, in one block. Comes last.
  api::Image take_frames();

 private:
  class Frame;
  std::span<Volume> channels_of(int frame);
  std::shared_ptr<const Guidance> guidance_of(int frame);
  MaskedScan copy_of_frame(int frame);
  Registration match(Executor& executor, int frame, const RegistrationSettings& settings, const Extras& extras,
                     const Progress& progress);
  void correct(const Workspace& workspace, int frame, const Transform& transform);

  PairFiles files_;
  PairHeaders headers_;
  WarpedOptions warped_;
  /// As it is understood. The file may call its frames channels.
  io::SeriesShape shape_;
  int reference_frame_, channel_;
  Path corrected_file_;
  io::WriteOptions writing_;
  bool is_incremental_, needs_checksum_;

  io::Series series_;
  /// By frame. Corrected frames replace their originals, which an increment still needs.
  std::vector<std::optional<Volume>> uncorrected_;
  std::string checksum_;
  /// A copy of the reference frame, and the masks.
  RegistrationInputs shared_;
  std::optional<ArraySource> fixed_mask_, moving_mask_;
  std::shared_ptr<const Guidance> guidance_;
  /// Copies of the reference frame's other channels, if all count.
  std::vector<Volume> further_references_;
  std::optional<SharedReference> fixed_;
};

}  // namespace volmatch
