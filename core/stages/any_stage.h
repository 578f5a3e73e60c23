// The list of stages.
//
// A stage is a function object over views, compiled for both processors, that writes only its own voxel's output.
// It uses only +, -, *, / and sqrt, in a fixed order, so every processor and thread count gives the same bytes.
//
// A stage that has `reach()` promises that its output is none of its inputs, and that `View::near` is asked for
// nothing outside the row when the stage runs at least that far from both ends. The CPU then vectorises it.
#pragma once

#include <variant>

namespace volmatch {

template <class... Stages>
using PointerToOneOf = std::variant<const Stages*...>;

template <bool Unbiased>
struct IntensityEvidence;
template <bool Cubic>
struct WarpByField;
template <int Dilation>
struct PatchDistances;
template <int Dilation>
struct Describe;

using AnyStage = PointerToOneOf<
    // search_stages.h
    struct AddNeighbourCosts, struct FitSubvoxel, struct SlideAlongZ, struct SlideAlongY, struct SlideAlongX,
    // grid_stages.h
    struct Smooth, struct Halve, struct Redouble, struct Combine, struct Blend, struct SumColumns, struct FilterAxis,
    // image_stages.h
    struct ImportVoxels, struct FillLoneGaps, struct WarpLinearly, WarpByField<false>, WarpByField<true>,
    struct SampleContrast,
    // descriptor_stages.h
    PatchDistances<1>, PatchDistances<2>, Describe<1>, Describe<2>, struct PoolDescriptors,
    struct InterleaveDescriptors, struct CompareDescriptors, struct RateConfidence,
    // cost_volume_stages.h
    struct CellCosts, struct SettleUnknownCosts, struct SmoothCosts, struct RateCosts, struct ChooseCandidate,
    struct ComposeChoices,
    // evidence_stages.h
    struct DescriptorEvidence, struct CellMoments, struct MarkWorseFit, IntensityEvidence<false>,
    IntensityEvidence<true>,
    // field_stages.h
    struct WeighRoughness, struct NodeStiffness, struct PrepareStep, struct RelaxStep, struct TakeStep,
    // fold_stages.h
    struct MarkFolds, struct OpenFolds, struct EaseFolds,
    // spline_stages.h
    struct RemainingForce, struct FollowForce, struct PullToField, struct CostOfChange, struct LinearField,
    struct PoolEvidence, struct SmoothSpline, struct SubdivideSpline,
    // output_stages.h
    struct SampleNodes, struct WriteField, struct MeasureField>;

}  // namespace volmatch
