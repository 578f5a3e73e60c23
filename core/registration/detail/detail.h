// Where shapes really differ, as between two people, they differ down to the voxel. This step follows them there with
// a small field that is composed with the refined one.
#pragma once

#include "core/compute/filters.h"
#include "core/registration/refine/problem.h"

namespace volmatch {

/// The splines of both images are gone before the steps take their memory.
constexpr PassShape kDetailShape{.halo = 16,
                                 .granule = 8,
                                 .bytes_per_voxel = 32,
                                 .slack = kSplineFilterRadius + 2,
                                 .slabs = {.whole_bytes = 32, .wanted_bytes = 4},
                                 .reads_boxes = true};

/// The finest level on which there is room for the field of a working image of `size`.
int detail_level(Int3 size, const Tuning& tuning);

/// What a step knows about each cell of 2 × 2 × 2 voxels.
struct DetailCells {
  Floats gains{};
  /// From 0 to 1: how much of its force a voxel follows.
  Floats freedom{};
  /// The refined field's divergence.
  Floats dilation{};
};

/// One step, which changes `detail` where it lies. The two images have followed it so far.
void step_detail(const Floats& first, const Floats& second, const DetailCells& cells, const Tuning& tuning,
                 const Floats& detail);

/// Takes a field on level 1 in the midway frame, and leaves it on `level`. `structure` is on level 2. Returns the mean
/// weight of the detail, or 0 if that was too low to be worth the time.
float add_detail(const Problem& problem, const Floats& structure, float same_modality, int level,
                 Deformation& deformation);

}  // namespace volmatch
