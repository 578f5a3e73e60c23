// DICOM's spatial registration objects, rigid (PS3.3 C.20.2) and deformable (C.20.3). An object's own frame of
// reference is that of the fixed series. A rigid object leads to that frame, and a deformable one away from it.
#pragma once

#include "io/dicom_identity.h"
#include "io/transform_file.h"

namespace volmatch::io {

constexpr std::string_view kRigidRegistrationClass = "1.2.840.10008.5.1.4.1.1.66.1";
constexpr std::string_view kDeformableRegistrationClass = "1.2.840.10008.5.1.4.1.1.66.3";

/// Either kind, as the map from the object's own frame of reference to the other one.
StoredTransform read_dicom_registration(const std::filesystem::path& path);

/// Throws UsageError, naming `output`, unless both volumes have what an object refers to.
void require_dicom_pair(const std::filesystem::path& output, const DicomPair& pair);

/// Why a deformable object cannot hold a field on this grid, if so.
std::optional<std::string> dicom_obstacle(const Grid& grid);

/// The bytes of a whole file.
std::string rigid_registration(const Affine& moving_from_fixed, const DicomPair& pair);

/// The bytes of a file before the field's vectors, and those after them.
std::pair<std::string, std::string> deformable_registration(const Grid& grid, const DicomPair& pair);

}  // namespace volmatch::io
