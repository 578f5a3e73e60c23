#include <algorithm>
#include <cstring>

#include "io/read/dicom/attributes.h"
#include "io/read/dicom/file.h"
#include "io/read/stored_volume.h"
#include "io/stated_grid.h"
#include "io/transform/dicom_registration.h"

namespace volmatch::io {
namespace {

using namespace dicom;
using enum Tag;

/// The product of an item sequence's matrices, of which the first acts first.
Affine product_of_matrices(const std::vector<DataSet>& items) {
  Affine product;
  for (const DataSet& item : items) {
    const std::vector<double> rows = numbers_of(item, kMatrix);
    if (rows.size() != 16 ||
        std::abs(rows[12]) + std::abs(rows[13]) + std::abs(rows[14]) + std::abs(rows[15] - 1) > 1e-6)
      refuse_damaged("one of its matrices is not an affine 4 x 4 matrix");
    const auto column = [&](int first) { return Double3{rows[first], rows[first + 4], rows[first + 8]}; };
    product = Affine{{column(0), column(1), column(2)}, column(3)} * product;
  }
  if (!is_invertible(product)) refuse_damaged("one of its matrices cannot be inverted");
  return product;
}

void require_one_other_series(std::size_t count) {
  if (count == 1) return;
  refuse("it registers {} series to its own frame of reference. Export the registration of one pair.", count);
}

StoredTransform rigid_transform(const DataSet& data) {
  struct Registration {
    std::string frame;
    Affine own_from_frame;
  };
  const std::string own = text_of(data, kFrameOfReference);
  std::vector<Registration> all;
  for (const DataSet& item : items_of(data, kRegistrations)) {
    const std::vector<DataSet> matrices = items_of(item, kMatrixRegistrations);
    if (matrices.size() != 1 || items_of(matrices[0], kMatrices).empty())
      refuse_damaged("a registration in it has no matrix");
    all.push_back({text_of(item, kFrameOfReference), product_of_matrices(items_of(matrices[0], kMatrices))});
  }
  // The fixed series is usually listed too, with the identity. The moving one may have the same frame of reference.
  const auto fixed = std::ranges::find_if(all, [&](const Registration& each) {
    return (each.frame == own || each.frame.empty()) &&
           Grid{Int3::all(1000)}.largest_offset(each.own_from_frame) < 1e-3;
  });
  if (all.size() > 1 && fixed != all.end()) all.erase(fixed);
  require_one_other_series(all.size());
  StoredTransform stored{.parts = {}, .frames_of_reference = {own, all[0].frame}};
  stored.parts.emplace_back(all[0].own_from_frame.inverse());
  return stored;
}

Grid grid_of_vectors(const DataSet& item) {
  const std::vector<double> size = numbers_of(item, kGridDimensions), spacing = numbers_of(item, kGridResolution),
                            origin = numbers_of(item, kPosition), cosines = numbers_of(item, kOrientation);
  if (size.size() != 3 || spacing.size() != 3 || origin.size() != 3 || cosines.size() != 6)
    refuse_damaged("the grid of its vectors lacks its size, spacing, position or orientation");
  StoredVolume limits{};
  limits.set_size({as_count(size[0]), as_count(size[1]), as_count(size[2])});
  const Double3 row{cosines[0], cosines[1], cosines[2]}, column{cosines[3], cosines[4], cosines[5]};
  const Grid grid{
      limits.header.grid.size,
      {{row * spacing[0], column * spacing[1], cross(row, column) * spacing[2]}, {origin[0], origin[1], origin[2]}}};
  if (!geometry_fault(grid).empty()) refuse_damaged("the grid of its vectors is invalid");
  return grid;
}

/// Returns how many vectors were undefined. They become zero, like those beyond the grid.
std::int64_t copy_vectors(std::string_view bytes, Volume& field) {
  std::memcpy(field.memory.data(), bytes.data(), bytes.size());
  std::int64_t undefined = 0;
  for (Float3& vector : field.as<Float3>()) {
    if (std::isnan(vector.x) && std::isnan(vector.y) && std::isnan(vector.z)) vector = {}, ++undefined;
  }
  return undefined;
}

/// A point x goes to post(pre(x) + vector(x)), so the vectors move with their grid through the first matrix.
StoredTransform deformable_transform(const DataSet& data) {
  const std::string own = text_of(data, kFrameOfReference);
  std::vector<DataSet> items = items_of(data, kDeformableRegistrations);
  if (items.size() > 1) {
    std::erase_if(items, [&](const DataSet& item) {
      return text_of(item, kSourceFrameOfReference) == own && items_of(item, kVectorGrids).empty();
    });
  }
  require_one_other_series(items.size());
  const DataSet& item = items[0];
  StoredTransform stored{.parts = {}, .frames_of_reference = {own, text_of(item, kSourceFrameOfReference)}};
  const Affine pre = product_of_matrices(items_of(item, kPreMatrix));
  stored.parts.emplace_back(pre);
  if (const std::vector<DataSet> grids = items_of(item, kVectorGrids); !grids.empty()) {
    const Grid grid = stored.grid.emplace(grid_of_vectors(grids[0]));
    const std::string_view bytes = view_of(grids[0], kVectors);
    if (grids.size() > 1 || std::ssize(bytes) != grid.voxels() * std::int64_t{sizeof(Float3)})
      refuse_damaged("it does not have one vector for each point of one grid");
    Volume field = Volume::field({grid.size, pre * grid.physical_from_index});
    if (const std::int64_t undefined = copy_vectors(bytes, field); undefined > 0)
      stored.warning = fmt::format("{} of its {} vectors are undefined, and move nothing", undefined, grid.voxels());
    stored.parts.emplace_back(std::move(field));
  }
  stored.parts.emplace_back(product_of_matrices(items_of(item, kPostMatrix)));
  return stored;
}

}  // namespace

StoredTransform read_dicom_registration(const std::filesystem::path& path) {
  const std::string sop_class = read_dicom_meta(path).sop_class;
  const auto is_registration = [](const std::string& uid) {
    return uid == kRigidRegistrationClass || uid == kDeformableRegistrationClass;
  };
  const DataSet data = sop_class.empty() || is_registration(sop_class) ? read_dicom_data_set(path) : DataSet();
  if (!is_registration(text_of(data, kSopClass)))
    refuse("it is DICOM, but no spatial registration object. Check the order of the arguments.");
  StoredTransform stored =
      text_of(data, kSopClass) == kRigidRegistrationClass ? rigid_transform(data) : deformable_transform(data);
  stored.unit = LengthUnit{};
  return stored;
}

}  // namespace volmatch::io
