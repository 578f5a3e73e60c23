// Corresponding points as a part of the energy, and as a test of a deformation.
#pragma once

#include "core/registration/guides/point_spline.h"
#include "core/registration/terms/term.h"

namespace volmatch {

/// The squared distances between where the deformation takes the fixed points and the moving points.
class LandmarkTerm final : public Term {
 public:
  explicit LandmarkTerm(std::vector<PointMatch> landmarks) : landmarks_(std::move(landmarks)) {}

  AddTo on(PairTile& tile, const Stiffness& stiffness) const override;

 private:
  std::vector<PointMatch> landmarks_;
};

/// For a deformation in the fixed frame: the matches with what it has left of their displacements, in the fixed volume.
std::vector<PointMatch> beyond_deformation(const Pyramid& fixed, const Deformation& deformation,
                                           std::span<const PointMatch> matches);

/// For each match: how far `deformation` misses its moving point, or NaN if its fixed point lies outside `within`.
std::vector<double> measure_misses(const Pyramid& fixed, const Deformation& deformation,
                                   std::span<const PointMatch> matches, const Grid& within);

Field field_of_spline(const Pyramid& fixed, const PointSpline& spline);

/// For each match, from 0 to 1: how well the gradients around its two points correlate, in either sign. `linear` says
/// how the moving volume is turned and scaled.
std::vector<double> correlate_around(const ImagePair& pair, const Mat3<double>& linear,
                                     std::span<const PointMatch> matches);

}  // namespace volmatch
