// Between the public types and the implementation's. What comes from the caller is checked on the way.
#pragma once

#include "app/library/jobs/job_options.h"
#include "app/library/jobs/warped_options.h"
#include "core/errors.h"
#include "core/volume.h"
#include "volmatch/registration.h"

namespace volmatch {

template <class T>
Vec3<T> from_public(const std::array<T, 3>& triple) {
  return {triple[0], triple[1], triple[2]};
}
/// These throw InputError, which starts with `name`.
Grid from_public(const api::Header& header, const std::string& name);
Affine from_public(const api::Matrix& matrix, const Message& name);
Path from_public(const Path& file, const std::string& name);
/// Empty if it is not given.
Path from_public(const std::optional<Path>& file, const std::string& name);
Int3 from_public(const api::Window& window, const std::string& name);
WarpedOptions from_public(std::optional<double> background, api::Interpolation interpolation);
JobOptions from_public(const api::CommonOptions& common);

/// With the device that holds the call's arrays, if any is on a GPU and the options leave the choice.
JobOptions computing_on(std::optional<int> gpu, JobOptions options);
/// Without what is meant only for the call at hand.
JobOptions for_later_calls(JobOptions options);

inline api::Point to_public(Double3 point) { return {point.x, point.y, point.z}; }
inline api::Index to_public(Int3 index) { return {index.x, index.y, index.z}; }
inline api::Box to_public(const Box& box) { return {to_public(box.first), to_public(box.size)}; }
api::Header to_public(const Grid& grid, PixelType type, int components = 1);
/// With planar channels.
api::Header to_public(const Grid& grid, PixelType type, const io::SeriesShape& shape);
api::Matrix to_public(const Affine& map);
api::Image to_public(const std::shared_ptr<const Volume>& volume);

inline std::shared_ptr<const Volume> shared(Volume&& volume) {
  return std::make_shared<const Volume>(std::move(volume));
}

}  // namespace volmatch
