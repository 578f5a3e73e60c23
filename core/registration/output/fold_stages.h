// Finds and repairs the places where a field folds. Stages over a list of nodes run along y.
#pragma once

#include <atomic>

#include "core/compute/stage.h"
#include "core/registration/refine/neighbourhood.h"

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

/// Lists the marked nodes and their neighbours, in no set order.
struct ListMarked {
  FloatsIn smoothed_marks;
  int* length;
  Int3* list;

  VM_INLINE void operator()(Int3 at) const {
    if (smoothed_marks(at) == 0) return;
#ifdef __CUDA_ARCH__
    list[atomicAdd(length, 1)] = at;
#else
    list[std::atomic_ref(*length).fetch_add(1, std::memory_order_relaxed)] = at;
#endif
  }
};

struct MarkListed {
  const Int3* list;
  MarkFolds mark;

  VM_INLINE void operator()(Int3 entry) const { mark(list[entry.y]); }
};

struct MoveListed {
  const Int3* list;
  const Float3* moves;
  FloatsOut field;

  VM_INLINE void operator()(Int3 entry) const {
    field.set_vector(list[entry.y], field.vector(list[entry.y]) + moves[entry.y]);
  }
};

/// Opens each crushed corner of a marked node by the least move of its four nodes that would bring its determinant to
/// `target`. Smoothing instead would undo the match far around, where a structure really shrinks.
struct OpenFolds {
  const Int3* list;
  FloatsIn field, marks;
  float target;
  Float3* moves;

  VM_INLINE void operator()(Int3 entry) const {
    const Int3 at = list[entry.y];
    Float3 move;
    float corners = 0;
    // Six neighbours, then the node itself.
    for (int face = 0; face < 7; ++face) {
      const Int3 centre = face < 6 ? at - face_step(face) : at;
      if (marks.contains(centre) && marks(centre) > 0) add_moves(centre, face, move, corners);
    }
    moves[entry.y] = move / std::sqrt(greater(corners, 1.0F));
  }

  /// For the node across `face` from `centre`, or for `centre` itself if `face` is 6.
  VM_INLINE void add_moves(Int3 centre, int face, Float3& move, float& corners) const {
    const Neighbourhood around(field, centre);
    VM_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const Int3 faces = cell_member({0, 1, 2}, corner);
      const Float3 x = around.edge(faces.x), y = around.edge(faces.y), z = around.edge(faces.z);
      const float lack = target - dot(x, cross(y, z));
      if (lack <= 0 || (face < 6 && faces[face / 2] != face)) continue;
      // The determinant's derivatives by the three far nodes. Past a face of the volume there is none.
      const auto side = [&](int far) {
        return field.contains(centre + face_step(far)) ? float(far % 2 * 2 - 1) : 0.0F;
      };
      const Mat3<float> slopes{cross(y, z) * side(faces.x), cross(z, x) * side(faces.y), cross(x, y) * side(faces.z)};
      const Float3 own = -(slopes.x + slopes.y + slopes.z);
      const float size = dot(slopes.x, slopes.x) + dot(slopes.y, slopes.y) + dot(slopes.z, slopes.z) + dot(own, own);
      move += (face < 6 ? slopes[face / 2] : own) * (lack / (size + 0.05F));
      corners += 1;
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
VM_STAGE(MarkListed);
VM_STAGE(MoveListed);
VM_STAGE(OpenFolds);
VM_STAGE(EaseFolds);

}  // namespace volmatch
