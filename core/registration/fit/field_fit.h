// A deformable fit that is under way. Each method is a step of docs/method.md, and fit.cpp has their order.
#pragma once

#include "core/registration/fit/fit.h"

namespace volmatch {

class FieldFit {
 public:
  FieldFit(const Problem& problem, Plan plan, Deformation start)
      : problem_(problem), tuning_(problem.images.tuning), working_(std::move(start)), fit_{{}, std::move(plan)} {}

  const Plan& plan() const { return fit_.plan; }

  void match_blocks();
  /// If the matches show a large and even strain, starts again from that, and returns true.
  bool restart_under_large_strain();
  /// Unless the plan has it. This also moves the field into the midway frame.
  void choose_stiffness();
  void refine(int level, const Progress& progress);
  /// Goes on to the precision step if the field is close enough already, and there are no rings, which are fitted at
  /// full resolution. Returns whether that step's field was taken.
  bool refine_precisely_if_close();
  void remove_rings();
  /// Returns whether the images agree well enough for it.
  bool refine_precisely() { return try_precision(false); }
  void add_detail();

  /// Either comes last.
  Fit result();
  Fit midway_result();

 private:
  /// Whether refinement reaches what the field still lacks, as it does for a smooth one between like contrasts.
  bool has_settled();
  /// On level 2: how much structure each place has.
  const Floats& structure();
  ImagePair clean_images() const { return problem_.images.without(fit_.rings.get()); }
  bool try_precision(bool needs_close_start);
  /// The working field, from the volume that the user gave as the fixed one.
  Deformation as_given() const;

  const Problem& problem_;
  const Tuning& tuning_;
  Deformation working_;
  /// How many of the plan's block levels have run.
  std::size_t levels_matched_ = 0;
  /// Empty until it is needed.
  Floats structure_;
  /// Its deformation has no field until the working one has been converted.
  Fit fit_;
};

}  // namespace volmatch
