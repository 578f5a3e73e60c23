// The public options of a registration, as a pair, a series and a batch all take them.
#pragma once

#include "app/library/jobs/warped_options.h"
#include "app/library/pair/pair_source.h"
#include "volmatch/registration.h"

namespace volmatch {

struct PairRequest {
  PairFiles files{};
  LentVolumes lent{};
  RegistrationSettings settings{};
  WarpedOptions warped{};

  /// Without the two volumes, their masks, the region and the outputs. Throws UsageError or InputError.
  static PairRequest of(const api::RegistrationOptions& given, const JobOptions& options);

  void set(Path PairFiles::*name, std::shared_ptr<const io::LentVolume> LentVolumes::*voxels, const Input& input) {
    files.*name = input.path;
    lent.*voxels = input.lent;
  }
  /// Those that are read, without the names of lent volumes.
  std::vector<Path> input_files() const;
};

/// Throws UsageError if there is a region, or an output that could hold only one result.
void refuse_options_of_one_pair(const api::RegistrationOptions& given);

/// Throws UsageError if the settings leave bodies no motion of their own.
void check_bodies_can_move(const RegistrationSettings& settings);

}  // namespace volmatch
