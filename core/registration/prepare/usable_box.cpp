#include "core/registration/prepare/usable_box.h"

#include <algorithm>

#include "core/registration/prepare/cluster.h"
#include "core/registration/prepare/foreground.h"
#include "core/registration/prepare/probing.h"

namespace volmatch {
namespace {

Box face_of(Box box, int face) {
  box.first[face / 2] += face % 2 * (box.size[face / 2] - 1);
  box.size[face / 2] = 1;
  return box;
}

/// Nearly all of `known_box`, from a sample.
Box sampled_box(const Scan& scan, const Box& box, const IntensityMap& map) {
  const int members = scan.cluster_size(kValuesInCluster);
  const std::vector<Int3> places = scattered_places(box, 0, 1024, members);
  const std::vector<double> values = probe_scan(scan, ValueProbe{}, places, members);
  Box found;
  for (std::size_t index = 0; index < places.size(); ++index) {
    if (is_known(map(values[index]))) found = found.joined(box_around(places[index]));
  }
  return found;
}

/// Reads only what lies outside `found`.
Box completed_box(const Scan& scan, const Box& box, const IntensityMap& map, const Box& found) {
  std::vector<Box> pieces = pieces_to_survey(scan, box);
  std::erase_if(pieces, [&](const Box& piece) { return found.joined(piece) == found; });
  return survey(scan, ExtentProbe{map, found}, pieces, found);
}

/// The part of `box` that is kept around `content`, beyond which all voxels have `value`.
Box kept_around(const Scan& scan, const Box& box, const Box& content, double value, const Tuning& tuning) {
  // The outline must show in the coarsest cells of the pose search, which are about a tenth of the subject's size.
  const Int3 margin = greater(content.size / 4, Int3::all(8));
  Int3 first = greater(content.first - margin, box.first), end = lesser(content.end() + margin, box.end());
  // The flat side of a mask is a part of its shape.
  if (!Foreground::of(scan, content, value).is_textured) return {first, end - first};

  // A few bright voxels fill their own box, and yet are no view.
  constexpr int kLeastCutVoxels = 32;
  const FaceValues faces = sample_faces(scan, content);
  for (int face = 0; face < 6; ++face) {
    const auto is_filled = [&](double other) { return std::abs(other - value) > 0; };
    const double filled = double(std::ranges::count_if(faces[face], is_filled)) / double(faces[face].size());
    if (filled < tuning.least_cut_share || filled * double(count(face_of(content, face).size)) < kLeastCutVoxels)
      continue;
    const int axis = face / 2;
    if (face % 2 == 0) first[axis] = content.first[axis];
    if (face % 2 == 1) end[axis] = content.end()[axis];
  }
  return {first, end - first};
}

}  // namespace

Box known_box(const Scan& scan, const Box& box, const IntensityMap& map) {
  return completed_box(scan, box, map, sampled_box(scan, box, map));
}

FaceValues sample_faces(const Scan& scan, const Box& box) {
  constexpr int kSamples = 100;
  const int members = scan.cluster_size(10);
  std::vector<Int3> places;
  for (int face = 0; face < 6; ++face)
    std::ranges::copy(scattered_places(face_of(box, face), face * kSamples, kSamples, members),
                      std::back_inserter(places));
  const std::vector<double> values = probe_scan(scan, ValueProbe{}, places, members);
  FaceValues faces;
  auto next = values.begin();
  for (std::vector<double>& face : faces) face.assign(next, next + kSamples), next += kSamples;
  return faces;
}

Box without_padding(const Scan& scan, const Box& box, double value, const Tuning& tuning) {
  const IntensityMap map{.background = value};
  const Box sampled = sampled_box(scan, box, map);
  // A round subject with little room around it loses nothing, and its exact extent is not worth a pass over the volume.
  if (count(sampled.size) > 0 && kept_around(scan, box, sampled, value, tuning) == box) return box;
  const Box content = completed_box(scan, box, map, sampled);
  return count(content.size) == 0 ? box : kept_around(scan, box, content, value, tuning);
}

}  // namespace volmatch
