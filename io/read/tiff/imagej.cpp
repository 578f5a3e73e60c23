// The "key=value" lines of ImageJ, and of SCIFIO, which writes for ImageJ2. Their meaning follows ImageJ's FileOpener,
// Calibration and CurveFitter, and SCIFIO's TIFFFormat.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include "io/file_names.h"
#include "io/read/refusal.h"
#include "io/read/tiff/description.h"
#include "io/table/text_file.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

class Entries {
 public:
  explicit Entries(const std::string& text) {
    std::istringstream lines(text);
    for (std::string value; std::getline(lines, value);) {
      if (const std::size_t sign = value.find('='); sign != value.npos) {
        values_.emplace(value.substr(0, sign), trimmed(std::string_view(value).substr(sign + 1)));
      }
    }
  }

  std::optional<std::string> text(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }
  std::optional<double> number(const std::string& key) const {
    return text(key) ? std::optional(std::strtod(text(key)->c_str(), nullptr)) : std::nullopt;
  }
  std::vector<std::string> list(const std::string& key) const {
    std::vector<std::string> items;
    std::istringstream joined(text(key).value_or(""));
    for (std::string item; std::getline(joined, item, ',');) items.push_back(item);
    return items;
  }

 private:
  std::map<std::string, std::string> values_;
};

/// By their numbers in "cf".
enum class Curve {
  kLine,
  kQuadratic,
  kCubic,
  kQuartic,
  kExponential,
  kPower,
  kLog,
  kRodbard,
  kGammaVariate,
  kShiftedLog,
  kInverseRodbard,
  kDecay,
  kGaussian,
  kRecovery,
  kOpticalDensity = 21,
};

double evaluate(Curve curve, const std::array<double, 5>& coefficients, double x) {
  const auto& [a, b, c, d, e] = coefficients;
  // clang-format off
  switch (curve) {
    case Curve::kExponential: return a * std::exp(b * x);
    case Curve::kPower: return a * std::pow(x, b);
    case Curve::kLog: return a * (x == 0 ? -1000 : std::log(b * x));
    case Curve::kRodbard: return d + (a - d) / (1 + std::pow(x / c, b));
    case Curve::kGammaVariate: return x <= a ? 0 : b * std::pow(x - a, c) * std::exp((a - x) / d);
    case Curve::kShiftedLog: return a + b * std::log(x - c);
    case Curve::kInverseRodbard: return x < a || x >= d ? 0 : c * std::pow((x - a) / (d - x), 1 / b);
    case Curve::kDecay: return a * std::exp(-b * x) + c;
    case Curve::kGaussian: return a + (b - a) * std::exp(-(x - c) * (x - c) / (2 * d * d));
    case Curve::kRecovery: return a * (1 - std::exp(-b * x)) + c;
    case Curve::kOpticalDensity: return std::log10(255 / std::max(x, 0.5));
    default: return a + x * (b + x * (c + x * (d + x * e)));
  }
  // clang-format on
}

ValueMap calibration_of(const Entries& entries, const TiffTags& tags) {
  const double number = entries.number("cf").value_or(-1);
  const bool is_density = number == int(Curve::kOpticalDensity) && tags.type == PixelType::kUint8;
  const bool is_fitted = number >= 0 && number <= int(Curve::kRecovery) && entries.number("c1");
  if (size_of(tags.type) > 2 || tags.type == PixelType::kInt8 || !(is_density || is_fitted)) return {};
  const auto curve = Curve(int(number));
  std::array<double, 5> coefficients{};
  for (int index = 0; index < (curve <= Curve::kQuartic ? int(curve) + 2 : 4); ++index) {
    coefficients[index] = entries.number(fmt::format("c{}", index)).value_or(0);
  }
  // ImageJ holds signed numbers with this added.
  const double shift = tags.type == PixelType::kInt16 ? 32768 : 0;
  const bool is_clipped = entries.text("zeroclip") == "true";
  if (curve == Curve::kLine && !is_clipped) return {coefficients[1], coefficients[0] + shift * coefficients[1]};
  std::vector<float> table(std::size_t{1} << 8 * size_of(tags.type));
  for (std::size_t x = 0; x < table.size(); ++x) {
    const double value = evaluate(curve, coefficients, double(is_density && tags.white_is_zero ? 255 - x : x));
    table[x] = float(is_clipped && value < 0 ? 0 : value);
  }
  return {1, shift, std::make_shared<const std::vector<float>>(std::move(table))};
}

std::vector<TiffDescription::Axis> hyperstack_axes(const Entries& entries) {
  const double channels = entries.number("channels").value_or(1);
  const double frames = entries.number("frames").value_or(1);
  const std::optional<double> images = entries.number("images");
  if (!images && channels * frames == 1) return {};
  const double slices = images ? *images / (channels * frames) : entries.number("slices").value_or(1);
  // ImageJ itself always stores them in this order. tifffile takes another one from the description.
  const std::string order = lower_case(entries.text("order").value_or("czt"));
  if (!std::ranges::is_permutation(order, std::string_view("czt"))) refuse_damaged("its order of axes is invalid");
  std::vector<TiffDescription::Axis> axes;
  for (const char axis : order)
    axes.push_back({char(std::toupper(axis)), axis == 'c' ? channels : axis == 'z' ? slices : frames});
  return axes;
}

/// ImageJ takes a blank unit for pixels, and SCIFIO writes no unit as "null".
std::string unit_or_pixels(const std::string& name) { return name.empty() || name == "null" ? "pixel" : name; }

void read_imagej_spacing(const Entries& entries, const TiffTags& tags, TiffDescription& description) {
  const std::optional<std::string> stated = entries.text("unit");
  const std::optional<double> depth = entries.number("spacing");
  const auto [per_x, per_y] = tags.resolution;
  // ImageJ keeps a print resolution as a calibration in inches.
  if (!stated || !(per_x > 0 && per_y > 0) || (stated == "inch" && !depth)) return;
  const std::string unit = unit_or_pixels(*stated);
  const auto unit_of = [&](const char* key) {
    return entries.text(key).value_or("").empty() ? unit : *entries.text(key);
  };
  description.units = {unit, unit_of("yunit"), unit_of("zunit")};
  // ImageJ leaves out a slice spacing of 1.
  Double3& spacing = description.spacing.emplace(Double3{1 / per_x, 1 / per_y, std::abs(depth.value_or(1))});
  description.slice_spacing_is_stated = depth.has_value();
  const double millimetres = unit_named(unit).value_or(LengthUnit::voxel()).millimetres;
  if (!tags.is_per_centimetre || millimetres == 0 || millimetres == 10) return;
  spacing = spacing * Double3{10 / millimetres, 10 / millimetres, 1};
  if (unit != "um") {
    description.note =
        fmt::format("Its resolution is per centimetre, as its tag says. ImageJ takes it as per {}.", unit);
  }
}

/// SCIFIO lists every axis. Its resolution tags are right only for microns.
void read_scifio_axes(const Entries& entries, TiffDescription& description) {
  const std::vector<std::string> names = entries.list("axes"), lengths = entries.list("lengths"),
                                 scales = entries.list("scales"), units = entries.list("units");
  if (names.size() < 2 || lengths.size() != names.size() || scales.size() != names.size() ||
      units.size() != names.size()) {
    refuse_damaged("its SCIFIO description lists unequal numbers of axes, lengths, scales and units");
  }
  if (names[0] != "X" || names[1] != "Y")
    refuse("its first axes are not X and Y, so its pages are no slices. Save it so.");
  const auto scale = [&](std::size_t axis) { return std::strtod(scales[axis].c_str(), nullptr); };
  const std::string unit = unit_or_pixels(units[0]);
  description.units = {unit, unit_or_pixels(units[1]), unit};
  Double3& spacing = description.spacing.emplace(Double3{scale(0), scale(1), 1});
  for (std::size_t axis = 2; axis < names.size(); ++axis) {
    const char kind = names[axis] == "Z" ? 'Z' : names[axis] == "Channel" ? 'C' : names[axis] == "Time" ? 'T' : '?';
    description.axes.push_back({kind, std::strtod(lengths[axis].c_str(), nullptr)});
    if (kind == 'T') description.frame_seconds = in_seconds(scale(axis), units[axis] == "null" ? "" : units[axis]);
    if (kind != 'Z') continue;
    spacing.z = std::abs(scale(axis));
    description.slice_spacing_is_stated = units[axis] != "null" || spacing.z != 1;
    if (units[axis] != "null") description.units[2] = unit_or_pixels(units[axis]);
  }
}

}  // namespace

TiffDescription parse_imagej(const TiffTags& tags) {
  const Entries entries(tags.description);
  TiffDescription description{.dialect = "ImageJ", .values = calibration_of(entries, tags)};
  if (entries.text("SCIFIO") && entries.text("scales")) {
    read_scifio_axes(entries, description);
    return description;
  }
  description.axes = hyperstack_axes(entries);
  description.may_be_one_block = true;
  description.frame_seconds = in_seconds(entries.number("finterval").value_or(0), entries.text("tunit").value_or("s"));
  read_imagej_spacing(entries, tags, description);
  return description;
}

}  // namespace volmatch::io
