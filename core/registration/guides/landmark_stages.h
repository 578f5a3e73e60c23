// What landmarks ask of a field, and what the field and the images say about them.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/terms/normal_equations.h"
#include "core/registration/warp/between_nodes.h"

namespace volmatch {

/// A field at listed places, which count its nodes.
struct SampleListed {
  FloatsIn field;
  const Float3* places;
  View<Float3> out;

  VM_INLINE void operator()(Int3 at) const { out(at) = vector_between_nodes(field, places[at.x]); }
};

/// A cube of an image's values around each of some places. The cubes follow each other along z.
struct SamplePatches {
  static constexpr int kSide = 10;
  FloatsIn image;
  const Float3* places;
  Mat3<float> voxel_from_step;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Float3 steps = Int3{at.x, at.y, at.z % kSide}.as<float>() - (kSide - 1) / 2.0F;
    out(at) = interpolate_linear(places[at.z / kSide] + voxel_from_step * steps, image.size, image);
  }
};

/// A PointSpline at the nodes of a grid, and in their unit.
struct EvaluateSpline {
  const Float3 *centres, *weights;
  int terms;
  Float3 shift;
  Mat3<float> physical_from_node;
  FloatsOut out;

  VM_INLINE void operator()(Int3 node) const {
    const Float3 place = physical_from_node * node.as<float>();
    Float3 sum = shift;
    for (int term = 0; term < terms; ++term) sum -= weights[term] * length(place - centres[term]);
    out.set_vector(node, sum);
  }
};

/// One landmark's hold on one of the eight nodes around it.
struct Pull {
  Int3 node;
  float weight;
  Float3 place, wanted;
};

/// Adds the pulls to the equations, in place. They are sorted by their nodes, and the first on each node adds all.
struct AddPulls {
  const Pull* pulls;
  int length;
  FloatsIn field;  ///< Without data if nothing has moved.
  FloatsOut equations;

  VM_INLINE void operator()(Int3 at) const {
    const Int3 node = pulls[at.x].node;
    if (at.x > 0 && pulls[at.x - 1].node == node) return;
    NormalEquations sum = NormalEquations::load({equations.data, equations.size}, node);
    for (int index = at.x; index < length && pulls[index].node == node; ++index) {
      const Pull& pull = pulls[index];
      const Float3 miss = field.data == nullptr ? pull.wanted : pull.wanted - vector_between_nodes(field, pull.place);
      sum = sum + NormalEquations{{Float3::all(1), {}}, miss} * pull.weight;
    }
    sum.store(equations, node);
  }
};

VM_STAGE(SampleListed);
VM_STAGE(SamplePatches);
VM_STAGE(EvaluateSpline);
VM_STAGE(AddPulls);

}  // namespace volmatch
