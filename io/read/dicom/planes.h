// The pictures of one DICOM file: where each lies, what its numbers mean, and what sets it apart from others there.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "io/read/value_map.h"

namespace gdcm {
class DataSet;
}

namespace volmatch::io {

/// DICOM calls it a frame.
struct DicomPlane {
  /// The first pixel, and one step along a row and down a column, in LPS millimetres.
  Double3 position{};
  Double3 row_step{};
  Double3 column_step{};
  /// 0 if it is not stated.
  double spacing_between_slices = 0;
  ValueMap values{};

  /// The segment, the echo's number and time, and the kind of image, such as magnitude or phase.
  std::tuple<double, double, double, std::string> channel{};
  /// Whatever counts phases or time, the most telling first.
  std::array<double, 8> order_in_time{};
  /// In seconds, or 0: since the heart's trigger, since the start of the series, and by the calendar.
  std::array<double, 3> clocks{};

  Double3 normal() const { return cross(row_step, column_step); }
};

/// None unless the file places them all in space.
std::vector<DicomPlane> read_dicom_planes(const gdcm::DataSet& data);

}  // namespace volmatch::io
