// Between the public types and the implementation's. What comes from the caller is checked on the way.
#pragma once

#include "app/library/jobs/job_options.h"
#include "core/errors.h"
#include "core/volume.h"
#include "volmatch/options.h"

namespace volmatch {

template <class T>
Vec3<T> from_public(const std::array<T, 3>& triple) {
  return {triple[0], triple[1], triple[2]};
}
/// These throw InputError, which starts with `name`.
Grid from_public(const api::Header& header, const std::string& name);
Affine from_public(const api::Matrix& matrix, const Message& name);
Path from_public(const Path& file, const std::string& name);
Int3 from_public(const api::Window& window, Setting name);
/// `gpu` is where the call's arrays are, if any is on one.
JobOptions from_public(const api::CommonOptions& common, std::optional<int> gpu);

inline api::Point to_public(Double3 point) { return {point.x, point.y, point.z}; }
inline api::Index to_public(Int3 index) { return {index.x, index.y, index.z}; }
inline api::Box to_public(const Box& box) { return {to_public(box.first), to_public(box.size)}; }
api::Header to_public(const Grid& grid, PixelType type);
api::Matrix to_public(const Affine& map);
api::Image to_public(const std::shared_ptr<const Volume>& volume);

inline std::shared_ptr<const Volume> shared(Volume&& volume) {
  return std::make_shared<const Volume>(std::move(volume));
}

/// The name that the C++ and the Python interface share.
std::string public_name(Setting setting);

}  // namespace volmatch
