// NIfTI-1. The header is ITK's niftiio's; its meaning follows the specification, on which ITK versions differ.
#include <nifti1_io.h>

#include <algorithm>
#include <cstring>

#include "io/conventions.h"
#include "io/file_names.h"
#include "io/read/byte_source.h"
#include "io/read/formats.h"
#include "io/read/unsupported.h"
#include "io/read/voxel_block.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr int kNifti2HeaderSize = 540;
constexpr std::int64_t kFirstDataOffset = 352;
/// A quaternion in float32 can be this far from the matrix that it was made from.
constexpr double kSameWithinVoxels = 0.25;

bool is_gzip(const fs::path& path) { return first_bytes(path, 3) == "\x1f\x8b\x08"; }

/// The .hdr of an .img or the reverse, in the same case and with the same .gz.
fs::path partner_of(const fs::path& path, std::string_view extension) {
  std::string name = path.string();
  const std::size_t first = name.size() - extension.size() - (has_extension(path, {".gz"}) ? 3 : 0);
  for (std::size_t at = 0; at < extension.size(); ++at) {
    name[first + at] = std::isupper(name[first + at]) ? char(std::toupper(extension[at])) : extension[at];
  }
  return name;
}

struct Header : nifti_1_header {
  bool swapped;
};

Header read_nifti_header(const fs::path& path) {
  Header header{};
  ByteSource(path, 0, is_gzip(path)).read({reinterpret_cast<std::byte*>(&header), sizeof(nifti_1_header)});
  header.swapped = header.sizeof_hdr != sizeof(nifti_1_header) && header.sizeof_hdr != kNifti2HeaderSize;
  if (header.swapped) swap_nifti_header(&header, 1);
  const bool is_nifti2 = header.sizeof_hdr == kNifti2HeaderSize;
  if (!is_nifti2 && header.sizeof_hdr != sizeof(nifti_1_header)) {
    refuse("it is not a NIfTI file. Give it the extension of its real format.");
  }
  if (is_nifti2 || NIFTI_VERSION(header) != 1) {
    refuse_for_nibabel(is_nifti2 ? "NIfTI-2 is not supported"
                                 : "it is Analyze 7.5, which does not tell left from right");
  }
  return header;
}

/// Sets the size of `stored`, and the type and layout of `block`.
void read_layout(const Header& header, StoredVolume& stored, VoxelBlock& block) {
  if (header.dim[0] < 1 || header.dim[0] > 7) refuse_damaged("its header gives an invalid number of dimensions");
  if (header.dim[0] < 3) refuse_dimensions(header.dim[0]);
  const auto extra = [&](int axis) { return axis <= header.dim[0] ? std::max<int>(header.dim[axis], 1) : 1; };
  const int colours = header.datatype == DT_RGB24 ? 3 : header.datatype == DT_RGBA32 ? 4 : 1;
  if (extra(6) * extra(7) > 1 || (extra(5) > 1 && colours > 1)) refuse_dimensions(header.dim[0]);
  stored.set_size({header.dim[1], header.dim[2], header.dim[3]}, std::int64_t{extra(5)} * colours, extra(4));
  if (colours > 1) {
    stored.meaning = Meaning::kColour;
    block.interleaved = colours;
    return;
  }
  block.frames_vary_first = true;
  const auto* type = std::ranges::find(kNiftiTypes, header.datatype);
  if (type == kNiftiTypes.end()) {
    refuse("its voxel type, {}, is not supported. Save it as integers or as float32.",
           nifti_datatype_string(header.datatype));
  }
  block.type = PixelType(type - kNiftiTypes.begin());
  if (std::isnormal(header.scl_slope)) {
    block.values = {header.scl_slope, std::isfinite(header.scl_inter) ? header.scl_inter : 0};
  }
  // NIfTI stores the lower triangle, and volmatch the upper.
  if (header.intent_code == NIFTI_INTENT_SYMMATRIX && extra(5) == 6) block.channel_order = {0, 1, 3, 2, 4, 5};
}

double frame_seconds_of(const Header& header) {
  const int code = XYZT_TO_TIME(header.xyzt_units);
  return in_seconds(header.pixdim[4], code == NIFTI_UNITS_UNKNOWN ? "" : nifti_units_string(code));
}

Affine lps_from_ras_rows(const float* x, const float* y, const float* z) {
  const auto column = [&](int at) { return Double3{x[at], y[at], z[at]}; };
  return Affine{kLpsFromRas} * Affine{{column(0), column(1), column(2)}, column(3)};
}

Affine qform_of(const Header& header) {
  const mat44 matrix = nifti_quatern_to_mat44(header.quatern_b, header.quatern_c, header.quatern_d, header.qoffset_x,
                                              header.qoffset_y, header.qoffset_z, header.pixdim[1], header.pixdim[2],
                                              header.pixdim[3], header.pixdim[0] < 0 ? -1 : 1);
  return lps_from_ras_rows(matrix.m[0], matrix.m[1], matrix.m[2]);
}

void read_pose(const Header& header, StoredVolume& stored) {
  Grid& grid = stored.header.grid;
  std::vector<Message>& notes = stored.header.notes;
  const Double3 pixdim{std::abs(header.pixdim[1]), std::abs(header.pixdim[2]), std::abs(header.pixdim[3])};
  const Affine sform = lps_from_ras_rows(header.srow_x, header.srow_y, header.srow_z);
  const bool has_qform = header.qform_code > 0;
  if (header.sform_code > 0 && (std::isnormal(sform.linear.determinant()) || !has_qform)) {
    grid.physical_from_index = sform;
    if (has_qform && grid.largest_offset(qform_of(header)) > kSameWithinVoxels) {
      notes.emplace_back("Its sform and qform differ; the sform was used. ITK-based tools may use the qform.");
    } else if (length(pixdim / grid.spacing() - 1) > 1e-3) {
      notes.emplace_back("Its sform and pixdim differ; the sform was used. ITK-based tools may use pixdim.");
    }
    return;
  }
  if (header.sform_code > 0) notes.emplace_back("Its sform is degenerate; the qform was used.");
  const bool has_spacing = std::isnormal(pixdim.x * pixdim.y * pixdim.z);
  if (has_qform) {
    grid.physical_from_index = qform_of(header);
    if (!has_spacing || least(Double3{header.pixdim[1], header.pixdim[2], header.pixdim[3]}) < 0) {
      stored.spacing_fault = "its pixdim is zero or negative";
    }
  } else if (has_spacing) {
    grid.physical_from_index.linear = Mat3<double>::diagonal(pixdim);
    notes.emplace_back("It has neither sform nor qform; pixdim was used, with LPS axes and origin 0.");
  } else {
    grid.unit = LengthUnit::voxel();
  }
}

std::string_view up_to_nul(std::span<const char> field) { return {field.data(), strnlen(field.data(), field.size())}; }

void read_intent(const Header& header, StoredVolume& stored) {
  if (header.intent_code == NIFTI_INTENT_DISPVECT) {
    stored.meaning = Meaning::kDisplacement;
    stored.lps_from_vector = kLpsFromRas;
  }
  if (up_to_nul(header.intent_name) == "NREG_TRANS") {
    stored.field_fault = "it is a NiftyReg transformation. Convert it to an ITK displacement field.";
  }
  // SPM's segmentation states no intent, and marks its files only by their description.
  const std::string description = lower_case(up_to_nul(header.descrip));
  const bool is_described_as_spm = description.starts_with("deformation") || description == "inverse deformation";
  if (up_to_nul(header.intent_name) == "Mapping" || (header.intent_code == NIFTI_INTENT_NONE && is_described_as_spm)) {
    stored.field_fault =
        "it is an SPM deformation, which holds positions and not displacements. Convert it:\n"
        "python3 -c \"import nibabel as n, numpy as p; y = n.load('IN'); "
        "d = y.get_fdata() - n.affines.apply_affine(y.affine, p.moveaxis(p.indices(y.shape[:3]), 0, 3))[:, :, :, "
        "None]; "
        "f = n.Nifti1Image(d.astype('f4'), y.affine); f.header.set_intent(1006); n.save(f, 'OUT.nii')\"";
  } else if (header.intent_code == NIFTI_INTENT_NONE &&
             (description == "flow field" || description.starts_with("velocity"))) {
    stored.field_fault = "it is an SPM velocity field, not a displacement. Write its deformation with SPM first.";
  }
}

void read_unit(const Header& header, StoredVolume& stored) {
  Grid& grid = stored.header.grid;
  if (!grid.unit.is_physical()) return;
  const int code = XYZT_TO_SPACE(header.xyzt_units);
  if (code == NIFTI_UNITS_METER || code == NIFTI_UNITS_MICRON) {
    grid.unit.millimetres = code == NIFTI_UNITS_METER ? 1e3 : 1e-3;
    stored.header.notes.emplace_back(
        fmt::format("Its lengths in {} were converted to mm, as in ITK.", grid.unit.name()));
    stored.lps_from_vector = stored.lps_from_vector * grid.unit.millimetres;
    grid = grid.in_unit(LengthUnit{});
  } else if (code != NIFTI_UNITS_MM && up_to_nul(header.descrip).starts_with(kNiftiUnitPrefix)) {
    const std::string name(up_to_nul(header.descrip).substr(kNiftiUnitPrefix.size()));
    stored.set_units({name, name, name});
  }
}

void read_meaning(const Header& header, StoredVolume& stored) {
  read_pose(header, stored);
  read_intent(header, stored);
  read_unit(header, stored);
  stored.header.series.frame_seconds = frame_seconds_of(header);
}

}  // namespace

void apply_nifti_header(std::string_view bytes, StoredVolume& stored) {
  Header header{};
  if (bytes.size() == sizeof(nifti_1_header))
    std::memcpy(static_cast<nifti_1_header*>(&header), bytes.data(), bytes.size());
  if (header.sizeof_hdr != sizeof(nifti_1_header)) refuse("its header is not NIfTI-1 in this machine's byte order.");
  stored.header.grid = {stored.header.grid.size};
  read_meaning(header, stored);
}

StoredVolume open_nifti(const fs::path& path) {
  const bool is_pair = !has_extension(path, {".nii", ".nii.gz"});
  const fs::path header_file = is_pair ? partner_of(path, "hdr") : path;
  const fs::path data_file = is_pair ? partner_of(path, "img") : path;
  if (!fs::exists(header_file)) refuse_unknown(path);
  const Header header = read_nifti_header(header_file);
  if (!is_pair && !NIFTI_ONEFILE(header)) refuse("it is the header of a pair. Name the two files .hdr and .img.");

  StoredVolume stored{.header = {.grid = {}, .format = "NIfTI-1"}, .data_files = {header_file}};
  VoxelBlock block{.deflated = is_pair ? has_extension(path, {".gz"}) : is_gzip(path), .swap_bytes = header.swapped};
  read_layout(header, stored, block);
  read_meaning(header, stored);

  if (!(header.vox_offset >= 0 && header.vox_offset < 1e15)) refuse_damaged("its header gives an invalid data offset");
  const std::int64_t offset = std::max(std::int64_t(header.vox_offset), is_pair ? 0 : kFirstDataOffset);
  block.parts = {{data_file, block.deflated ? 0 : offset}};
  block.inflated_offset = block.deflated ? offset : 0;
  attach_block(stored, std::move(block));
  return stored;
}

}  // namespace volmatch::io
