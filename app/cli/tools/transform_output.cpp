#include "app/cli/tools/transform_output.h"

#include "app/library/transforms.h"
#include "core/available_memory.h"
#include "io/file_names.h"
#include "io/write_volume.h"

namespace volmatch::app {

TransformOutput::TransformOutput(Path file, const TransformInput& input, const CommonOptions& common)
    : file_(std::move(file)), unit_(input.unit()), client_(common.client), writing_(common.writing()) {
  if (io::has_dicom_extension(file_)) io::check_transform_output(file_);
  if (io::names_transform_output(file_) && !input.is_linear()) {
    throw UsageError(file_.string(), ": the result is a field, not linear. End the name with .nrrd, .nii.gz or .mha.");
  }
  if (input.is_linear() && !input.has_output_grid() && !io::names_transform_output(file_)) {
    throw UsageError(file_.string(),
                     ": the result is linear. End the name with .tfm, or give --like IMAGE for a field.");
  }
  if (io::names_transform_output(file_)) {
    io::check_transform_output(file_);
    return;
  }
  grid_ = input.output_grid();
  io::check_volume_output(file_, *grid_);
  require_host_memory(input.bytes() + 12 * grid_->voxels(), "the field");
}

void TransformOutput::write(const Transform& transform, ToolSummary& summary) const {
  summary.set("unit", unit_.name());
  if (!grid_) return io::write_transform(file_, transform.start(), unit_);
  warn_beyond_fields(transform, *grid_, client_);
  const Volume field = compose(*make_cpu_executor(), transform, *grid_);
  summary.computing_done();
  io::write_volume(file_, field, writing_);
}

}  // namespace volmatch::app
