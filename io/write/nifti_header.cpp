#include <fmt/format.h>
#include <nifti1_io.h>

#include <algorithm>
#include <limits>

#include "io/conventions.h"
#include "io/write/headers.h"

namespace volmatch::io {
namespace {

/// Skew that moves no voxel further than this is rounding in some earlier header.
constexpr double kNegligibleVoxels = 0.1;

/// The nearest map with the same spacing and centre whose axes are at right angles.
Affine unsheared(const Grid& grid) {
  const Double3 spacing = grid.spacing();
  Mat3<double> rotation = grid.physical_from_index.linear * Mat3<double>::diagonal(Double3::all(1) / spacing);
  // Newton's iteration for the polar decomposition.
  for (int step = 0; step < 20; ++step) rotation = (rotation + rotation.inverse().transposed()) * 0.5;
  const Mat3<double> axes = rotation * Mat3<double>::diagonal(spacing);
  return {axes, grid.centre() - axes * ((grid.size - 1).as<double>() / 2)};
}

mat44 ras_matrix(const Affine& lps_from_index) {
  const auto [axes, origin] = (Affine{kLpsFromRas} * lps_from_index).as<float>();
  return {{{axes.x.x, axes.y.x, axes.z.x, origin.x},
           {axes.x.y, axes.y.y, axes.z.y, origin.y},
           {axes.x.z, axes.y.z, axes.z.z, origin.z},
           {0, 0, 0, 1}}};
}

void set_geometry(nifti_1_header& header, const Grid& grid) {
  const mat44 sform = ras_matrix(grid.physical_from_index);
  std::ranges::copy(sform.m[0], header.srow_x);
  std::ranges::copy(sform.m[1], header.srow_y);
  std::ranges::copy(sform.m[2], header.srow_z);
  std::ranges::fill(header.pixdim, 1.0F);
  nifti_mat44_to_quatern(ras_matrix(unsheared(grid)), &header.quatern_b, &header.quatern_c, &header.quatern_d,
                         &header.qoffset_x, &header.qoffset_y, &header.qoffset_z, &header.pixdim[1], &header.pixdim[2],
                         &header.pixdim[3], &header.pixdim[0]);
  header.sform_code = header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
  header.xyzt_units = grid.unit.millimetres == 1 ? NIFTI_UNITS_MM : NIFTI_UNITS_UNKNOWN;
  fmt::format_to_n(header.descrip, sizeof(header.descrip) - 1, "{}{}", kNiftiUnitPrefix, grid.unit.name());
}

}  // namespace

std::string nifti_header(const OutputVoxels& voxels) {
  constexpr std::size_t kWithNoExtensions = sizeof(nifti_1_header) + 4;
  nifti_1_header header{};
  header.sizeof_hdr = sizeof(header);
  std::ranges::copy("n+1", header.magic);
  header.vox_offset = kWithNoExtensions;
  std::ranges::fill(header.dim, 1);
  const auto& [frames, channels, frame_seconds] = voxels.shape();
  header.dim[0] = short(channels > 1 ? 5 : frames > 1 ? 4 : 3);
  for (int axis = 0; axis < 3; ++axis) header.dim[axis + 1] = short(voxels.grid().size[axis]);
  header.dim[4] = short(frames);
  header.dim[5] = short(channels);
  header.datatype = short(kNiftiTypes[int(voxels.type())]);
  header.bitpix = short(8 * size_of(voxels.type()));
  header.scl_slope = 1;
  // Not DISPVECT, whose vectors are RAS to some ITK versions and LPS to others.
  if (channels > 1) header.intent_code = NIFTI_INTENT_VECTOR;
  set_geometry(header, voxels.grid());
  if (frames > 1 && frame_seconds > 0) {
    header.pixdim[4] = float(frame_seconds);
    header.xyzt_units |= NIFTI_UNITS_SEC;
  }
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof(header));
  bytes.resize(kWithNoExtensions);
  return bytes;
}

std::optional<std::string> nifti_obstacle(const Grid& grid, const SeriesShape& shape) {
  constexpr int kMaxVoxels = std::numeric_limits<short>::max();
  if (std::max(greatest(grid.size), shape.frames) > kMaxVoxels)
    return fmt::format("NIfTI holds at most {} voxels an axis", kMaxVoxels);
  if (grid.largest_offset(unsheared(grid)) > kNegligibleVoxels) {
    return "the grid is sheared, as by gantry tilt, and ITK-based tools drop the shear of a NIfTI file";
  }
  return std::nullopt;
}

}  // namespace volmatch::io
