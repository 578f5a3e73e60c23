// Where the volumes of one registration come from.
#pragma once

#include <future>

#include "app/library/jobs/input_volume.h"
#include "app/library/pair/pair_files.h"
#include "app/library/registration.h"

namespace volmatch {

/// A larger input or output is streamed, where that can be done.
std::int64_t most_held_bytes(const JobOptions& options);

/// The inputs that are no files. For each of these, `PairFiles` holds only what messages call it.
struct LentVolumes {
  std::shared_ptr<const VolumeSource> fixed{}, moving{}, fixed_mask{}, moving_mask{};
};

/// The headers, all in the fixed volume's unit.
struct PairHeaders {
  Reading reading;
  InputVolume fixed, moving;
  std::optional<InputVolume> fixed_mask{}, moving_mask{};

  static PairHeaders of_pair(const PairFiles& files, const JobOptions& options, const LentVolumes& lent = {});
  /// `files.fixed` holds all frames, and stands for both volumes.
  static PairHeaders of_series(const PairFiles& files, const JobOptions& options);

  std::int64_t mask_bytes() const;
  void read_masks(RegistrationInputs& inputs) const;
};

class PairSource {
 public:
  virtual ~PairSource() = default;

  virtual const PairHeaders& headers() const = 0;
  /// Says that `inputs` will not be asked for, so that `read` may leave a volume where it is.
  virtual void allow_streaming() {}
  /// What `read` takes.
  virtual std::int64_t bytes() const = 0;
  /// Of the files that it reads.
  virtual std::string checksum() const = 0;

  /// With `deferred`, all is read on this thread.
  virtual void read(std::launch moving_policy) = 0;
  /// These need `read`.
  virtual Registration match(Executor& executor, const RegistrationSettings& settings, const Sinks& sinks, const Progress& progress) = 0;
  virtual RegistrationInputs& inputs() = 0;
};

/// Reads the headers of two volumes. `checksum` covers the masks and the initial transform too.
std::unique_ptr<PairSource> open_pair(const PairFiles& files, const JobOptions& options, const LentVolumes& lent = {});

std::string checksum_of_inputs(const PairFiles& files);

}  // namespace volmatch
