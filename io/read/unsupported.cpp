#include "io/read/unsupported.h"

#include "io/file_names.h"
#include "io/read/byte_source.h"
#include "io/read/refusal.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_raw(const fs::path& file) {
  for (const char* extension : {".nhdr", ".mhd"}) {
    const fs::path header = fs::path(file).replace_extension(extension);
    if (fs::exists(header)) refuse("it is raw data. Give its header, {}, instead.", header.string());
  }
  refuse(
      "it is taken for raw data, of {} bytes. Save these lines beside it as {}, with its own type, sizes (x first) "
      "and spacings in mm, and give that file:\n"
      "NRRD0004\ntype: uint16\ndimension: 3\nsizes: 1000 1000 800\nspacings: 0.01 0.01 0.01\nendian: little\n"
      "encoding: raw\ndata file: {}",
      fs::file_size(file), file.filename().replace_extension(".nhdr").string(), file.filename().string());
}

}  // namespace

void refuse_for_nibabel(std::string_view cause) {
  refuse(
      "{}. Convert it to NIfTI-1:\n"
      "python3 -c \"import nibabel as n; n.save(n.Nifti1Image.from_image(n.load('IN')), 'OUT.nii')\"",
      cause);
}

void refuse_unknown(const fs::path& file) {
  if (has_extension(file, {".mgz", ".mgh", ".mgh.gz"})) refuse_for_nibabel("FreeSurfer's MGH format is not supported");
  if (has_extension(file, {".vtk"}) && first_bytes(file, 1024).find("STRUCTURED_POINTS") != std::string::npos) {
    refuse(
        "legacy VTK images are not supported. Convert it:\n"
        "python3 -c \"import SimpleITK as s; s.WriteImage(s.ReadImage('IN'), 'OUT.nrrd')\"");
  }
  if (has_extension(file, {".zarr.zip", ".ozx"})) refuse("it is a zipped Zarr store. Unzip it, and give the folder.");
  if (has_mesh_extension(file)) refuse("it is a mesh, not a volume. Give the scan that it was made from.");
  if (has_extension(file, {".raw", ".vol", ".bin", ".dat", ".img"})) refuse_raw(file);
  refuse(
      "its format is not known. Give NRRD, NIfTI, MetaImage, TIFF, HDF5, VGI, VTI, OME-Zarr, or a folder of DICOM or "
      "TIFF slices.");
}

}  // namespace volmatch::io
