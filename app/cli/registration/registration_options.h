// The options that steer a registration, shared by the main command and by batches.
#pragma once

#include "app/cli/command.h"
#include "core/registration/settings.h"

namespace volmatch::app {

class RegistrationOptions {
 public:
  void declare(Arguments& arguments);
  /// Checks --initial. Throws UsageError or InputError.
  RegistrationSettings settings(const CommonOptions& common) const;
  const Path& initial_file() const { return initial_; }

 private:
  RegistrationSettings settings_;
  double smoothness_ = 1;
  double max_shift_ = -1;  ///< Below 0 if it was not given.
  Path initial_;
};

inline const std::vector<std::string> kModelNames{"translation", "rigid", "affine", "deformable"};

}  // namespace volmatch::app
