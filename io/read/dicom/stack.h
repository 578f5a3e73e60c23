// Sorts the planes of a series into slices, frames and channels.
#pragma once

#include "io/read/dicom/series.h"
#include "io/series.h"

namespace volmatch::io {

/// Positions are decimal text, often to a hundredth of a millimetre.
constexpr double kDicomToleranceVoxels = 0.1;

struct DicomSlice {
  Double3 position;
  /// Of a file with a plane there, for messages.
  std::string name;
};

struct DicomStack {
  struct Slot {
    int slice = 0;
    int frame = 0;
    int channel = 0;
  };

  /// In order along the normal.
  std::vector<DicomSlice> slices;
  SeriesShape shape;
  /// For each plane of each file.
  std::vector<std::vector<Slot>> slots;
};

/// Phases and times become frames. Echoes, segments and kinds of image become channels.
DicomStack stack_planes(const DicomSeries& series);

}  // namespace volmatch::io
