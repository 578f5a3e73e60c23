#include "tests/sweep/suite.h"

#include <fstream>
#include <iterator>
#include <sstream>

#include "core/fields/gradient.h"
#include "core/geometry/interpolate.h"
#include "core/registration/guides/guidance.h"
#include "io/points/point_file.h"
#include "io/read_volume.h"
#include "io/transform_file.h"

namespace volmatch::testing {
namespace {

Volume read_labels(const std::string& path) {
  const Volume stored = io::read_volume(path);
  const ArrayRef values = ArrayRef::packed(stored.memory.data(), stored.type, stored.grid.size);
  Volume labels(stored.grid, PixelType::kUint16);
  for (std::int64_t index = 0; index < stored.grid.voxels(); ++index)
    labels.as<std::uint16_t>()[index] = std::uint16_t(values(voxel_at(index, values.size)));
  return labels;
}

}  // namespace

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<Case::Row> read_targets(const std::filesystem::path& suite) {
  std::ifstream file(suite / "targets.tsv");
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error(suite.string() + " has no targets.tsv");
  const std::vector<std::string> header = split(line, '\t');
  std::vector<Case::Row> rows;
  while (std::getline(file, line)) {
    Case::Row& row = rows.emplace_back();
    for (const std::string& cell : split(line, '\t')) row.emplace(header.at(row.size()), cell);
  }
  return rows;
}

Case::Case(const std::filesystem::path& suite, Row row) : row_(std::move(row)) {
  const std::filesystem::path folder = suite / split(column("case"), '@').front();
  std::string fixed = folder / "fixed", moving = folder / "moving";
  if (column("case").ends_with("@swapped")) std::swap(fixed, moving);
  inputs = {io::read_volume(fixed + ".nrrd"), io::read_volume(moving + ".nrrd")};
  if (column("measure") == "dice") {
    fixed_labels_ = read_labels(fixed + "_labels.nrrd");
    moving_labels_ = read_labels(moving + "_labels.nrrd");
  } else if (column("measure") != "refuse") {
    fixed_points_ = io::read_points(fixed + "_points.csv", {}).points;
    moving_points_ = io::read_points(moving + "_points.csv", {}).points;
  }
  read_options(folder);
}

void Case::read_options(const std::filesystem::path& folder) {
  std::istringstream words(column("options"));
  const auto second_file = [&] { return folder / *std::istream_iterator<std::string>(words); };
  Guidance guidance;
  for (std::string option, value; words >> option >> value;) {
    const std::filesystem::path file = folder / std::filesystem::path(value).filename();
    if (option == "--model") {
      settings.model = std::map<std::string, Model>{{"rigid", Model::kRigid}, {"affine", Model::kAffine}}.at(value);
    } else if (option == "--memory" && value.ends_with('M')) {
      settings.memory_limit = std::stoll(value) << 20;
    } else if (option == "--fixed-mask") {
      inputs.fixed_mask = io::read_volume(file);
    } else if (option == "--along") {
      settings.along = value.at(0) - 'i';
    } else if (option == "--bodies") {
      guidance.bodies = std::make_shared<LabelMap>(io::open_volume(file), value);
    } else if (option == "--landmarks") {
      const std::vector<Double3> from = io::read_points(file, {}).points,
                                 to = io::read_points(second_file(), {}).points;
      for (std::size_t row = 0; row < from.size(); ++row) guidance.landmarks.push_back({from[row], to.at(row)});
    } else if (option == "--labels") {
      guidance.labels = std::make_shared<LabelPair>(LabelMap(io::open_volume(file), value),
                                                    LabelMap(io::open_volume(second_file()), value));
    } else if (option == "--also") {
      guidance.further.push_back({io::open_volume(file), io::open_volume(second_file())});
    } else if (option == "--initial") {
      settings.initial = std::get<Affine>(io::read_transform(file).parts.at(0));
    } else {
      throw std::runtime_error("a sweep does not take the option " + option);
    }
  }
  if (guidance.steers() || guidance.bodies) settings.guidance = std::make_shared<Guidance>(std::move(guidance));
}

double Case::landmark_error(const Volume& field) const {
  double sum = 0;
  for (std::size_t index = 0; index < fixed_points_.size(); ++index) {
    const Double3 shift =
        interpolate_linear(field.grid.index_from_physical()(fixed_points_[index]), field.grid.size,
                           [&](Int3 at) { return field.as<Float3>()[offset_of(at, field.grid.size)].as<double>(); });
    sum += length(fixed_points_[index] + shift - moving_points_[index]);
  }
  return sum / double(fixed_points_.size());
}

double Case::mean_dice(const Volume& field) const {
  const Int3 size = moving_labels_.grid.size;
  const auto fixed_labels = fixed_labels_.as<std::uint16_t>(), moving_labels = moving_labels_.as<std::uint16_t>();
  struct Voxels {
    double fixed = 0, moving = 0, both = 0;
  };
  std::vector<Voxels> labels(65536);
  const Affine moving_from_physical = moving_labels_.grid.index_from_physical();
  const Affine moving_from_voxel = moving_from_physical * field.grid.physical_from_index;
  std::int64_t index = 0;
  for (Int3 at; at.z < field.grid.size.z; ++at.z) {
    for (at.y = 0; at.y < field.grid.size.y; ++at.y) {
      for (at.x = 0; at.x < field.grid.size.x; ++at.x, ++index) {
        const Double3 place = moving_from_voxel(at.as<double>()) +
                              moving_from_physical.linear * field.as<Float3>()[index].as<double>() + 0.5;
        const bool inside = least(place) >= 0 && least(size.as<double>() - place) > 0;
        const int fixed = fixed_labels[index], moving = inside ? moving_labels[offset_of(place.as<int>(), size)] : 0;
        if (fixed + moving == 0) continue;
        ++labels[fixed].fixed;
        ++labels[moving].moving;
        labels[fixed].both += int(fixed == moving);
      }
    }
  }
  double sum = 0, present = 0;
  for (const Voxels& label : std::span(labels).subspan(1)) {
    if (label.fixed == 0) continue;
    sum += 2 * label.both / (label.fixed + label.moving);
    ++present;
  }
  return sum / present;
}

double Case::roughness(const Volume& field) const {
  const Int3 size = field.grid.size;
  const auto shift_at = [&](Int3 at) { return field.as<Float3>()[offset_of(at, size)]; };
  const Mat3<float> index_from_physical = field.grid.index_from_physical().linear.as<float>();
  double voxels = 0, sum = 0, squares = 0;
  for (std::int64_t index = 0; index < count(size); ++index) {
    if (fixed_labels_.as<std::uint16_t>()[index] == 0) continue;
    const Mat3<float> gradient = displacement_gradient(shift_at, voxel_at(index, size), size, index_from_physical);
    const double logarithm = std::log(greater((Mat3<float>{} + gradient).determinant(), 1e-3F));
    ++voxels, sum += logarithm, squares += squared(logarithm);
  }
  return std::sqrt(squares / voxels - squared(sum / voxels));
}

Score Case::score(const Registration& result) const {
  const std::string measure = column("measure");
  const bool matched = result.verdict.matched();
  if (measure == "refuse") return {.met = !matched, .is_far_off = true, .verdict = result.verdict};
  const double target = std::stod(column("target"));
  if (measure == "dice") {
    const double dice = mean_dice(result.field);
    const double rough = roughness(result.field);
    const double excess =
        column("most_rough").empty() ? 0 : greater(0.0, std::log(rough / std::stod(column("most_rough"))));
    return {dice,
            std::log((1 - dice) / (1 - target)) + excess / 2,
            matched && dice >= target && excess == 0,
            dice < 0.7 * target,
            result.verdict,
            rough};
  }
  const double error = landmark_error(result.field);
  return {error, std::log(error / target), (matched || measure == "harm") && error <= target,
          error > greater(3 * target, least(result.field.grid.spacing())), result.verdict};
}

}  // namespace volmatch::testing
