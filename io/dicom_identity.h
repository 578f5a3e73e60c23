// What a DICOM registration object must know of the two series that it refers to.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace volmatch::io {

struct DicomIdentity {
  struct Instance {
    std::string sop_class, uid;
    /// Which of the series' volumes it belongs to, or -1 for all.
    int frame = -1, channel = -1;
  };

  std::string frame_of_reference, study, series;
  std::vector<Instance> instances;
  /// The attributes of the patient and the study by their tags, as the first file has them.
  std::map<std::uint32_t, std::string> patient_and_study;
};

/// A transform leads from the first to the second. Each is null unless the volume is DICOM, and lies where its files
/// say.
struct DicomPair {
  std::shared_ptr<const DicomIdentity> fixed{}, moving{};
};

}  // namespace volmatch::io
