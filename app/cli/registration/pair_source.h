// Where the volumes of one registration come from.
#pragma once

#include <future>

#include "app/cli/files.h"
#include "app/cli/registration/pair_files.h"
#include "app/library/registration.h"

namespace volmatch::app {

/// The headers, all in the fixed volume's unit.
struct PairHeaders {
  Reading reading;
  InputVolume fixed, moving;
  std::optional<InputVolume> fixed_mask{}, moving_mask{};

  static PairHeaders of_pair(const PairFiles& files, const CommonOptions& common);
  /// `files.fixed` holds all frames, and stands for both volumes.
  static PairHeaders of_series(const PairFiles& files, const CommonOptions& common);

  std::int64_t mask_bytes() const;
  void read_masks(RegistrationInputs& inputs) const;
};

class PairSource {
 public:
  virtual ~PairSource() = default;

  virtual const PairHeaders& headers() const = 0;
  /// What `read` takes.
  virtual std::int64_t bytes() const = 0;
  /// Of the files that it reads.
  virtual std::string checksum() const = 0;

  /// With `deferred`, all is read on this thread.
  virtual void read(std::launch moving_policy) = 0;
  /// These need `read`.
  virtual Registration match(Executor& executor, const RegistrationSettings& settings, const Progress& progress) = 0;
  virtual RegistrationInputs& inputs() = 0;
};

/// Reads the headers of two files. `checksum` covers the masks and the initial transform too.
std::unique_ptr<PairSource> open_pair(const PairFiles& files, const CommonOptions& common);

std::string checksum_of_inputs(const PairFiles& files);

}  // namespace volmatch::app
