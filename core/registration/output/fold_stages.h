// Finds and repairs the places where a field folds.
#pragma once

#include <atomic>

#include "core/compute/stage.h"
#include "core/registration/warp/neighbourhood.h"

namespace volmatch {

struct MarkFolds {
  FloatsIn field;
  float least_allowed;
  FloatsOut marks;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    marks(at) = Neighbourhood(field, at).least_determinant() >= least_allowed ? 0.0F : 1.0F;
  }
};

/// Returns the value before.
VM_INLINE int add_atomically(int& sum, int value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&sum, value);
#else
  return std::atomic_ref(sum).fetch_add(value, std::memory_order_relaxed);
#endif
}

VM_INLINE void clear_atomically(int& flag) {
#ifdef __CUDA_ARCH__
  flag = 0;
#else
  std::atomic_ref(flag).store(0, std::memory_order_relaxed);
#endif
}

/// Lists the marked nodes and their neighbours, in no set order, and writes each node's place in the list, or -1.
struct ListMarked {
  FloatsIn smoothed_marks;
  int* length;
  Int3* list;
  View<int> places;

  VM_INLINE void operator()(Int3 at) const {
    places(at) = smoothed_marks(at) == 0 ? -1 : add_atomically(*length, 1);
    if (places(at) >= 0) list[places(at)] = at;
  }
};

/// What crushed corners ask of a node. Whole numbers add up alike in any order.
struct Push {
  static constexpr float kUnitsInNode = 1 << 20, kLongest = 200;
  Int3 move;
  int corners;
};

struct ListedNodes {
  static constexpr int kRow = 64;
  const Int3* nodes;
  Push* pushes;
  int* rests;  ///< 1 once a node is sound, until it or a neighbour moves.
  View<const int> places;
  int length;

  Int3 extent() const { return {kRow, divide_up(length, kRow), 1}; }
  VM_INLINE static int entry(Int3 at) { return at.y * kRow + at.x; }
  VM_INLINE int place_of(Int3 node) const { return places.contains(node) ? places(node) : -1; }
};

/// Opens each corner of a crushed node by the least move of its four nodes that would bring its determinant to
/// `target`. Smoothing instead would undo the match far around, where a structure really shrinks.
struct OpenFolds {
  ListedNodes listed;
  FloatsIn field;
  float least_allowed, target;

  VM_INLINE void operator()(Int3 at) const {
    const int entry = listed.entry(at);
    if (entry >= listed.length || listed.rests[entry] > 0) return;
    const Int3 centre = listed.nodes[entry];
    const Neighbourhood around(field, centre);
    if (around.least_determinant() >= least_allowed) {
      listed.rests[entry] = 1;
      return;
    }
    // Six neighbours, then the node itself.
    Float3 moves[7];
    int corners[7] = {};
    // Past a face of the volume there is no node.
    const auto side = [&](int far) { return field.contains(centre + face_step(far)) ? float(far % 2 * 2 - 1) : 0.0F; };
    VM_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const Int3 faces = cell_member({0, 1, 2}, corner);
      const Float3 x = around.edge(faces.x), y = around.edge(faces.y), z = around.edge(faces.z);
      const float lack = target - dot(x, cross(y, z));
      if (lack <= 0) continue;
      // The determinant's derivatives by the three far nodes.
      const Mat3<float> slopes{cross(y, z) * side(faces.x), cross(z, x) * side(faces.y), cross(x, y) * side(faces.z)};
      const Float3 own = -(slopes.x + slopes.y + slopes.z);
      const float size = dot(slopes.x, slopes.x) + dot(slopes.y, slopes.y) + dot(slopes.z, slopes.z) + dot(own, own);
      const float step = lack / (size + 0.05F);
      VM_UNROLL
      for (int axis = 0; axis < 3; ++axis) moves[faces[axis]] += slopes[axis] * step, ++corners[faces[axis]];
      moves[6] += own * step, ++corners[6];
    }
    VM_UNROLL
    for (int face = 0; face < 7; ++face) push(face < 6 ? centre + face_step(face) : centre, moves[face], corners[face]);
  }

  VM_INLINE void push(Int3 node, Float3 move, int corners) const {
    if (corners == 0 || listed.place_of(node) < 0) return;
    Push& sum = listed.pushes[listed.place_of(node)];
    // In this order NaN becomes a number.
    const Float3 bounded = lesser(greater(Float3::all(-Push::kLongest), move), Float3::all(Push::kLongest));
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) add_atomically(sum.move[axis], int(bounded[axis] * Push::kUnitsInNode));
    add_atomically(sum.corners, corners);
  }
};

/// Follows the pushes, and clears them.
struct MoveListed {
  ListedNodes listed;
  Float3 freedom;  ///< 1 along the axes that nodes may move along, and else 0.
  FloatsOut field;

  VM_INLINE void operator()(Int3 at) const {
    const int entry = listed.entry(at);
    if (entry >= listed.length || listed.pushes[entry].corners == 0) return;
    const Push push = listed.pushes[entry];
    const Int3 node = listed.nodes[entry];
    field.set_vector(node, field.vector(node) +
                               push.move.as<float>() * freedom / (Push::kUnitsInNode * std::sqrt(float(push.corners))));
    listed.pushes[entry] = {};
    for (int face = 0; face < 7; ++face) {
      if (const int place = face < 6 ? listed.place_of(node + face_step(face)) : entry; place >= 0)
        clear_atomically(listed.rests[place]);
    }
  }
};

/// Moves each node toward the mean of its neighbours, where the smoothed marks reach.
struct EaseFolds {
  FloatsIn field, marks;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const Neighbourhood around(field, at);
    Float3 pull;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) pull += around.steps[face];
    out.set_vector(at, field.vector(at) + pull * lesser(marks(at), 0.125F));
  }
};

VM_STAGE(MarkFolds);
VM_STAGE(ListMarked);
VM_STAGE(MoveListed);
VM_STAGE(OpenFolds);
VM_STAGE(EaseFolds);

}  // namespace volmatch
