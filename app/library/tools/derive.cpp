// compose and invert.
#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/result_data.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/inverse_message.h"
#include "app/library/tools/tool_call.h"
#include "app/library/transforms.h"
#include "core/available_memory.h"
#include "io/file_names.h"
#include "io/transform_file.h"

namespace volmatch {
namespace {

/// A call that makes one transform of others: a matrix, or a field.
class DeriveCall {
 public:
  /// Checks the headers. `end` is the one that the result starts at.
  DeriveCall(const api::Transforms& transforms, const api::DeriveOptions& given, const JobOptions& options,
             ToolCall::End end)
      : call_(options, transforms),
        like_(to_input(given.like, "like", call_.options())),
        out_(from_public(given.out, options.client.option("out"))),
        input_(call_.open_transforms(like_, Reading(call_.options(), {like_}), end)) {}

  api::TransformAndSummary compose_all() {
    input_.check_direction();
    check_output(input_.has_output_grid());
    const Transform transform = read(gives_field() ? input_.output_grid() : std::optional<Grid>());
    HeldTransform made = gives_field() ? as_field(transform, input_.output_grid()) : as_matrix(transform.start());
    if (!made.fixed && input_.first().sets_unit) place(made, input_.image_grid());
    made.moving = input_.moving();
    made.found_with = input_.last().found_with;
    return finish(std::move(made));
  }

  api::TransformAndSummary invert_one() {
    const std::optional<Place> moving = like_.path.empty() ? input_.moving() : std::nullopt;
    check_output(moving || input_.has_output_grid());
    std::optional<Grid> grid;
    if (moving || gives_field()) grid = moving ? moving->grid : input_.output_grid();
    const bool is_cropped = moving && input_.first().is_of_region;
    const Transform transform = read(gives_field() && !is_cropped ? grid : std::nullopt);
    if (is_cropped) grid = grid->cropped(reached_voxels(transform, input_.image_grid(), *grid));
    if (is_cropped && gives_field()) check_field_on(*grid);

    HeldTransform made = !transform.is_linear() ? as_inverse_field(transform, *grid, !moving && like_.path.empty())
                         : gives_field()        ? as_field(transform.start().inverse(), *grid)
                                                : as_matrix(transform.start().inverse());
    if (!made.fixed && grid) place(made, *grid);
    if (const HeldTransform& own = input_.first(); own.moving) made.moving = {own.name, *own.fixed};
    return finish(std::move(made));
  }

 private:
  bool gives_field() const {
    return !input_.is_linear() || (out_.empty() ? !like_.path.empty() : !io::names_transform_output(out_));
  }

  void check_output(bool has_grid) const {
    if (out_.empty()) return;
    if (io::has_dicom_extension(out_)) io::check_transform_output(out_);
    if (io::names_transform_output(out_) && !input_.is_linear())
      throw UsageError(out_.string(), ": the result is a field, not linear. End the name with .nrrd, .nii.gz or .mha.");
    if (input_.is_linear() && gives_field() && !has_grid) {
      throw UsageError(out_.string(), ": the result is linear. End the name with .tfm, or give ",
                       call_.client().option("like"), " an image for a field.");
    }
    if (!gives_field()) io::check_transform_output(out_);
  }

  void check_field_on(const Grid& grid) const {
    if (!out_.empty()) io::check_volume_output(out_, grid);
    require_host_memory(input_.bytes() + 12 * grid.voxels(), "the field");
  }

  /// `field_grid` is that of the result, if it is a field and its grid is known.
  Transform read(const std::optional<Grid>& field_grid) {
    if (field_grid) check_field_on(*field_grid);
    std::vector<Path> files = input_.files();
    files.push_back(like_.file());
    check_distinct_files(files, {out_}, call_.options());
    Transform transform = input_.read();
    call_.summary().reading_done();
    call_.summary().set("unit", input_.unit().name());
    return transform;
  }

  HeldTransform as_matrix(const Affine& linear) const {
    if (!out_.empty()) io::write_transform(out_, linear, input_.unit());
    return {"the transform", {{linear, input_.stated_unit()}}};
  }

  HeldTransform as_field(const Transform& transform, const Grid& grid) {
    warn_beyond_fields(transform, grid, call_.client());
    return hold_and_write(compose(call_.workspace(), transform, grid));
  }

  HeldTransform as_inverse_field(const Transform& transform, const Grid& grid, bool is_on_own_grid) {
    Inverse inverse = invert(call_.workspace(), transform, grid);
    tell_inverse_quality(inverse, call_.client());
    if (is_on_own_grid && inverse.overlap() < 0.5) {
      call_.client().warn(
          {"most of the field leads out of its own grid; give ", call_.client().option("like"), " the moving volume"});
    }
    call_.summary().set("residual", inverse.residual);
    call_.summary().set("overlap", inverse.overlap());
    call_.summary().set("unsolved_voxels", inverse.unsolved);
    return hold_and_write(std::move(inverse.field));
  }

  HeldTransform hold_and_write(Volume field) {
    call_.summary().computing_done();
    if (!out_.empty()) io::write_volume(out_, field, call_.options().writing());
    return HeldTransform::of_field("the transform", HeldField::of(shared(std::move(field))));
  }

  /// Gives a matrix the grid that it warps images to.
  static void place(HeldTransform& matrix, const Grid& fixed) {
    matrix.fixed = fixed;
    matrix.sets_unit = true;
  }

  api::TransformAndSummary finish(HeldTransform made) {
    return {api::Transform(shared(std::move(made))), call_.summary().finish()};
  }

  ToolCall call_;
  Input like_;
  Path out_;
  TransformInput input_;
};

}  // namespace

api::TransformAndSummary api::compose(const Transforms& transforms, const DeriveOptions& options,
                                      const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) {
    return DeriveCall(transforms, options, job, ToolCall::End::kFixed).compose_all();
  });
}

api::TransformAndSummary api::invert(const AnyTransform& transform, const DeriveOptions& options,
                                     const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) {
    return DeriveCall({transform}, options, job, ToolCall::End::kMoving).invert_one();
  });
}

}  // namespace volmatch
