// Where the volumes of one registration come from.
#pragma once

#include "app/library/pair/guide_inputs.h"
#include "app/library/registration.h"

namespace volmatch {

std::optional<TransformArgument> initial_among(const PairFiles& files, const LentVolumes& lent);

/// The headers, all in the fixed volume's unit.
struct PairHeaders {
  Reading reading;
  InputVolume fixed, moving;
  GuideInputs guides;
  std::optional<InputVolume> fixed_mask{}, moving_mask{};
  std::optional<TransformArgument> initial{};

  static PairHeaders of_pair(const PairFiles& files, const JobOptions& options, const LentVolumes& lent = {});
  /// `files.fixed` holds all frames, and stands for both volumes.
  static PairHeaders of_series(const PairFiles& files, const JobOptions& options, const LentVolumes& lent);

  std::int64_t mask_bytes() const;
  void read_masks(RegistrationInputs& inputs) const;
};

enum class ReadOrder {
  kSideBySide,
  kInTurn,  ///< All on the calling thread, which may have kept memory for it.
};

class PairSource {
 public:
  virtual ~PairSource() = default;

  virtual const PairHeaders& headers() const = 0;
  /// Says that `inputs` may have volumes with no voxels, so that `read` may leave those of more than `most_voxels`
  /// where they are.
  virtual void allow_streaming(double /*most_voxels*/) {}
  /// What `read` takes.
  virtual std::int64_t bytes() const = 0;
  /// Of the files that it reads.
  virtual std::string checksum() const = 0;

  virtual void read(ReadOrder order) = 0;
  /// These need `read`. The guidance is for the settings of `match`, and null if there is none.
  virtual std::shared_ptr<const Guidance> take_guidance() = 0;
  virtual Registration match(Executor& executor, const RegistrationSettings& settings, const Extras& extras,
                             const Progress& progress) = 0;
  virtual RegistrationInputs& inputs() = 0;
};

/// Reads the headers of two volumes. `checksum` covers the masks, the guidance and the initial transform too.
std::unique_ptr<PairSource> open_pair(const PairFiles& files, const JobOptions& options, const LentVolumes& lent = {});

std::string checksum_of_inputs(const PairFiles& files);

}  // namespace volmatch
