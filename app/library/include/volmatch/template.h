// A population's mean shape and appearance. It uses all GPUs.
#pragma once

#include "volmatch/registration.h"

namespace volmatch::api {

struct TemplateOptions {
  /// Gets the files of `volmatch template`. Without one, the results stay in memory.
  std::optional<std::filesystem::path> folder{};
  /// These need a folder.
  bool warped = false, inverse = false, report = false;
  std::optional<int> workers{};
  /// Only the summary is set, and tells the memory that the call would take.
  bool dry_run = false;
};

struct Template {
  Image image;
  /// One for each volume, in their order, unless they went to a folder. Each leads from the template to that volume.
  /// That of a volume which was left out has not matched, and moves nothing.
  std::vector<Result> results;
  std::string summary;
};

/// `volmatch template`. Of `options` it takes the model, the smoothness, the resolution, the step, the windows, `force`
/// and what is meant for `warped`. Throws InputError if no two volumes match.
VOLMATCH_EXPORT Template build_template(const std::vector<Volume>& volumes,
                                        const TemplateOptions& template_options = {},
                                        const RegistrationOptions& options = {}, const CommonOptions& common = {});

}  // namespace volmatch::api
