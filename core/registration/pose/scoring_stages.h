// How well feature points agree with another volume's features under each of many poses.
#pragma once

#include "core/compute/stage.h"
#include "core/geometry/interpolate.h"
#include "core/registration/pose/orientation.h"

namespace volmatch {

/// Fills a table of placements. The last pose fills the rest of it.
struct PlacePoses {
  struct Pose {
    Affine map;
    double inverse_scale;  ///< From the host, since processors round cube roots differently.
  };
  View<const Pose> poses;
  Affine cell_from_physical;
  Double3 middle;
  FloatsOut table;

  VM_INLINE void operator()(Int3 at) const {
    const Pose pose = poses.nearest(at);
    Placement((cell_from_physical * pose.map * Affine{{}, middle}).as<float>(),
              (pose.map.linear * pose.inverse_scale).as<float>())
        .store(table, at);
  }
};

/// A feature with its `kKnownChannel`, side by side.
struct alignas(32) PackedFeature {
  float values[8];
};

struct PackFeatures {
  FloatsIn features;
  View<PackedFeature> out;

  VM_INLINE void operator()(Int3 at) const {
    // A border of one voxel that is not known.
    const bool inside = features.contains(at - 1);
    VM_UNROLL
    for (int channel = 0; channel < 8; ++channel)
      out(at).values[channel] = inside && channel <= kKnownChannel ? features(at - 1, channel) : 0;
  }
};

/// For a pose (x) and a group of points (y): the sum of the dot products, and that of the points' squares where the
/// other volume is known. Neighbouring poses are alike, so they read the same cells.
struct ScorePoints {
  static constexpr int kGroup = 16;
  View<const PackedFeature> features;
  const FeaturePoint* points;
  FloatsIn placements;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    float products[Lanes] = {}, squares[Lanes] = {};
    for (int index = at.y * kGroup; index < (at.y + 1) * kGroup; ++index) {
      const FeaturePoint point = points[index];
      // The first and the last loop vectorise across poses, and the one between them across channels.
      int cells[Lanes];
      float weights[8][Lanes], others[Lanes][8];
      VM_KEEP_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        const Float3 place =
            nearest_inside(Placement(placements, at.x + lane).cell_from_point(point.place) + 1.0F, features.size);
        const Int3 cell = lesser(place.as<int>(), features.size - 2);
        const Float3 share = place - cell.as<float>();
        cells[lane] = offset(cell);
        VM_UNROLL
        for (int corner = 0; corner < 8; ++corner) {
          const Int3 side = cell_member({}, corner);
          weights[corner][lane] = (side.x > 0 ? share.x : 1 - share.x) * (side.y > 0 ? share.y : 1 - share.y) *
                                  (side.z > 0 ? share.z : 1 - share.z);
        }
      }
      VM_KEEP_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        const PackedFeature* first = features.data + cells[lane];
        VM_KEEP_LOOP
        for (int channel = 0; channel < 8; ++channel) {
          float sum = 0;
          VM_UNROLL
          for (int corner = 0; corner < 8; ++corner) {
            const PackedFeature& other = first[offset(cell_member({}, corner))];
            // A CPU would store the copy that a GPU loads in two instructions.
            sum += weights[corner][lane] * (Lanes == 1 ? load_input(other).values[channel] : other.values[channel]);
          }
          others[lane][channel] = sum;
        }
      }
      VM_KEEP_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        const Orientation own = Placement(placements, at.x + lane).turn(point.feature);
        VM_UNROLL
        for (int channel = 0; channel < kOrientationChannels; ++channel)
          products[lane] += own[channel] * others[lane][channel];
        squares[lane] += point.feature.squared_length() * others[lane][kKnownChannel];
      }
    }
    VM_KEEP_LOOP
    for (int lane = 0; lane < Lanes; ++lane) out(at + Int3{lane, 0, 0}, 0) = products[lane];
    VM_KEEP_LOOP
    for (int lane = 0; lane < Lanes; ++lane) out(at + Int3{lane, 0, 0}, 1) = squares[lane];
  }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
  VM_INLINE int offset(Int3 cell) const { return (cell.z * features.size.y + cell.y) * features.size.x + cell.x; }
};

/// Each pose's score, from the sums of its groups.
struct FinishScores {
  FloatsIn groups;
  double all_squares;  ///< Of the points' features.
  View<double> out;

  VM_INLINE void operator()(Int3 pose) const {
    double products = 0, squares = 1e-9;
    // In runs, so that a GPU has many loads under way.
    constexpr int kRun = 16;
    for (int first = 0; first < groups.size.y; first += kRun) {
      VM_UNROLL
      for (int member = 0; member < kRun; ++member) {
        const int y = first + member;
        const Int3 at{pose.x, lesser(y, groups.size.y - 1), 0};
        products += select_bits(y < groups.size.y, groups(at, 0), 0.0F);
        squares += select_bits(y < groups.size.y, groups(at, 1), 0.0F);
      }
    }
    // A sliver of overlap proves nothing.
    out(pose) = products / std::sqrt((squares + all_squares / 16) * (all_squares + 1e-9));
  }
};

VM_STAGE(PlacePoses);
VM_STAGE(PackFeatures);
VM_STAGE(ScorePoints);
VM_STAGE(FinishScores);

}  // namespace volmatch
