#include <fmt/chrono.h>
#include <gdcmUIDGenerator.h>
#include <gdcmWriter.h>

#include <bit>
#include <limits>
#include <mutex>
#include <sstream>

#include "core/errors.h"
#include "io/read/dicom/attributes.h"
#include "io/transform/dicom_registration.h"

namespace volmatch::io {
namespace {

using namespace dicom;
using namespace std::string_view_literals;
using enum Tag;

static_assert(std::endian::native == std::endian::little, "binary values are written as they lie in memory");

/// With the value representation that the standard gives each tag.
DataSet data_set_of(std::initializer_list<std::pair<Tag, std::string>> values) {
  DataSet data;
  for (const auto& [tag, value] : values) put_value(data, tag, value);
  return data;
}

/// A decimal string has at most 16 characters.
std::string decimals(std::initializer_list<Double3> triples) {
  std::string text;
  for (const Double3& triple : triples) {
    for (int axis = 0; axis < 3; ++axis)
      text += fmt::format("{:.10g}\\", std::abs(triple[axis]) < 1e-12 ? 0 : triple[axis]);
  }
  text.pop_back();
  return text;
}

template <class Number>
std::string binary(Vec3<Number> triple) {
  return {reinterpret_cast<const char*>(&triple), sizeof(triple)};
}

std::string new_uid() {
  static std::mutex generator_mutex;
  const std::scoped_lock lock(generator_mutex);
  return gdcm::UIDGenerator().Generate();
}

DataSet matrix_item(const Affine& map) {
  const Mat3<double> rows = map.linear.transposed(), stretch = rows * map.linear - Mat3<double>{};
  const bool is_rigid =
      length(stretch.x) + length(stretch.y) + length(stretch.z) < 1e-5 && map.linear.determinant() > 0;
  const auto& [x, y, z] = map.offset;
  // The rows with their offsets, and 0 0 0 1, cut into threes.
  const std::string text =
      decimals({rows.x, {x, rows.y.x, rows.y.y}, {rows.y.z, y, rows.z.x}, {rows.z.y, rows.z.z, z}}) + R"(\0\0\0\1)";
  return data_set_of({{kMatrix, text}, {kMatrixType, is_rigid ? "RIGID" : "AFFINE"}});
}

/// Of the standard's context group 7100.
DataSet method_code(bool is_identity) {
  return data_set_of({{kCodeValue, is_identity ? "125021" : "125024"},
                      {kCodingScheme, "DCM"},
                      {kCodeMeaning, is_identity ? "Frame of Reference Identity" : "Image Content-based Alignment"}});
}

std::vector<DataSet> instance_items(const DicomIdentity& series) {
  std::vector<DataSet> items;
  items.reserve(series.instances.size());
  for (const DicomIdentity::Instance& each : series.instances)
    items.push_back(data_set_of({{kReferencedClass, each.sop_class}, {kReferencedInstance, each.uid}}));
  return items;
}

DataSet series_item(const DicomIdentity& series) {
  DataSet item = data_set_of({{kSeriesUid, series.series}});
  put_items(item, kReferencedInstances, instance_items(series));
  return item;
}

/// The Common Instance Reference module lists all images again, by study and series.
void put_references(DataSet& data, const DicomIdentity& fixed, const DicomIdentity& moving) {
  if (moving.study != fixed.study) {
    DataSet study = data_set_of({{kStudyUid, moving.study}});
    put_items(study, kReferencedSeries, {series_item(moving)});
    put_items(data, kOtherStudies, {study});
    return put_items(data, kReferencedSeries, {series_item(fixed)});
  }
  if (moving.series != fixed.series)
    return put_items(data, kReferencedSeries, {series_item(fixed), series_item(moving)});
  DicomIdentity both = fixed;
  for (const DicomIdentity::Instance& each : moving.instances) {
    if (std::ranges::count(fixed.instances, each.uid, &DicomIdentity::Instance::uid) == 0)
      both.instances.push_back(each);
  }
  put_items(data, kReferencedSeries, {series_item(both)});
}

/// A new series in the fixed volume's study, with all but the registration.
DataSet new_object(std::string_view sop_class, const char* description, const DicomPair& pair) {
  const std::tm now = fmt::localtime(std::time(nullptr));
  const std::string date = fmt::format("{:%Y%m%d}", now), time = fmt::format("{:%H%M%S}", now);
  DataSet data = data_set_of({{kSopClass, std::string(sop_class)},
                              {kSopInstance, new_uid()},
                              {kStudyUid, pair.fixed->study},
                              {kSeriesUid, new_uid()},
                              {kFrameOfReference, pair.fixed->frame_of_reference},
                              {kModality, "REG"},
                              {kSeriesNumber, "1"},
                              {kSeriesDescription, description},
                              {kSeriesDate, date},
                              {kSeriesTime, time},
                              {kContentDate, date},
                              {kContentTime, time},
                              {kInstanceNumber, "1"},
                              {kContentLabel, "REGISTRATION"},
                              {kContentDescription, description},
                              {kContentCreator, ""},
                              {kManufacturer, "volmatch"},
                              {kModelName, "volmatch"},
                              {kSerialNumber, "none"},
                              {kSoftwareVersions, VOLMATCH_VERSION}});
  for (const auto& [tag, value] : pair.fixed->patient_and_study) put_value(data, Tag(tag), value);
  put_references(data, *pair.fixed, *pair.moving);
  return data;
}

std::string encoded(const DataSet& data) {
  std::ostringstream bytes;
  gdcm::Writer writer;
  writer.SetStream(bytes);
  writer.GetFile().SetDataSet(data);
  writer.GetFile().GetHeader().SetDataSetTransferSyntax(gdcm::TransferSyntax::ExplicitVRLittleEndian);
  if (!writer.Write()) throw OutputError("GDCM cannot encode the registration object");
  return bytes.str();
}

/// One step along each axis, as a reader will take them: at right angles, and right-handed.
Mat3<double> square_axes(const Grid& grid) {
  const Mat3<double>& axes = grid.physical_from_index.linear;
  const Double3 normal = cross(axes.x, axes.y), column = cross(normal, axes.x), spacing = grid.spacing();
  return {axes.x, column * (spacing.y / length(column)), normal * (spacing.z / length(normal))};
}

}  // namespace

void require_dicom_pair(const std::filesystem::path& output, const DicomPair& pair) {
  if (!pair.fixed || !pair.moving) {
    throw UsageError(
        output.string(),
        ": a DICOM registration object refers to two DICOM series, so only the registration of two such series, "
        "with their own spacing, can write one. For other inputs, end the name with .nrrd for a field, or "
        "with .tfm for a linear transform.");
  }
  for (const DicomIdentity* series : {pair.fixed.get(), pair.moving.get()}) {
    const bool lacks_instance =
        std::ranges::any_of(series->instances, &std::string::empty, &DicomIdentity::Instance::uid);
    if (!series->frame_of_reference.empty() && !series->study.empty() && !series->series.empty() && !lacks_instance)
      continue;
    throw UsageError(output.string(), ": the ", series == pair.fixed.get() ? "fixed" : "moving",
                     " series lacks the UID of its frame of reference, study, series or images, which a registration "
                     "object refers to. Export it with them, or write .nrrd or .tfm.");
  }
}

std::optional<std::string> dicom_obstacle(const Grid& grid) {
  if (grid.voxels() * std::int64_t{sizeof(Float3)} >= std::numeric_limits<std::uint32_t>::max())
    return "DICOM cannot hold a field of 4 GiB or more";
  // Positions are decimal text, so the slices of an oblique series are never quite in line.
  if (grid.largest_offset({square_axes(grid), grid.physical_from_index.offset}) > 0.1)
    return "DICOM cannot hold a field on a sheared grid, such as that of a tilted gantry";
  return std::nullopt;
}

std::string rigid_registration(const Affine& moving_from_fixed, const DicomPair& pair) {
  const auto registration = [](const DicomIdentity& series, const Affine& fixed_from_series, bool is_fixed) {
    DataSet item = data_set_of({{kFrameOfReference, series.frame_of_reference}}), matrices;
    put_items(matrices, kMatrices, {matrix_item(fixed_from_series)});
    put_items(matrices, kRegistrationMethod, {method_code(is_fixed)});
    put_items(item, kMatrixRegistrations, {matrices});
    put_items(item, kReferencedImages, instance_items(series));
    return item;
  };
  DataSet data = new_object(kRigidRegistrationClass, "volmatch linear registration", pair);
  put_items(data, kRegistrations,
            {registration(*pair.fixed, {}, true), registration(*pair.moving, moving_from_fixed.inverse(), false)});
  return encoded(data);
}

std::pair<std::string, std::string> deformable_registration(const Grid& grid, const DicomPair& pair) {
  const Mat3<double> axes = square_axes(grid);
  DataSet vectors = data_set_of({{kPosition, decimals({grid.physical_from_index.offset})},
                                 {kOrientation, decimals({axes.x / length(axes.x), axes.y / length(axes.y)})},
                                 {kGridDimensions, binary(grid.size)},
                                 {kGridResolution, binary(grid.spacing())},
                                 {kVectors, ""}});
  DataSet item = data_set_of({{kSourceFrameOfReference, pair.moving->frame_of_reference}});
  put_items(item, kReferencedImages, instance_items(*pair.moving));
  put_items(item, kRegistrationMethod, {method_code(false)});
  for (const Tag matrix : {kPreMatrix, kPostMatrix}) put_items(item, matrix, {matrix_item({})});
  put_items(item, kVectorGrids, {vectors});
  DataSet data = new_object(kDeformableRegistrationClass, "volmatch deformable registration", pair);
  put_items(data, kDeformableRegistrations, {item});

  // GDCM would hold two more copies of the vectors. So it writes none, and their length is put in afterwards. The
  // sequences around them end at marks, and so have no length that would change.
  constexpr std::string_view kVectorsTag = "\x64\0\x09\0OF\0\0"sv;
  const std::string bytes = encoded(data);
  const std::size_t length_at = bytes.rfind(kVectorsTag) + kVectorsTag.size();
  const auto length = std::uint32_t(grid.voxels() * sizeof(Float3));
  return {bytes.substr(0, length_at).append(reinterpret_cast<const char*>(&length), sizeof(length)),
          bytes.substr(length_at + sizeof(length))};
}

}  // namespace volmatch::io
