// The options that steer a registration, shared by the main command and by batches.
#pragma once

#include "app/cli/command.h"
#include "app/library/jobs/warped_options.h"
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
  std::optional<double> smoothness_;
  Path initial_;
};

/// --background and --interpolation.
void declare_warped_options(Arguments& arguments, WarpedOptions& options);

}  // namespace volmatch::app
