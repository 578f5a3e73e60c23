#include "io/unit_names.h"

#include <cstdlib>
#include <map>
#include <vector>

#include "io/file_names.h"

namespace volmatch::io {

std::optional<LengthUnit> unit_named(const std::string& text) {
  struct Spellings {
    double millimetres;
    std::vector<std::string_view> names;
  };
  // ImageJ writes a micro sign as an escape or in Latin-1.
  static const Spellings kUnits[] = {
      {0, {"voxel", "vox", "pixel", "px", "index"}},
      {1e-7, {"angstrom", "Å", "\\u00c5"}},
      {1e-6, {"nm", "nanometer", "nanometre"}},
      {1e-3, {"um", "micron", "micrometer", "micrometre", "µm", "μm", "\xb5m", "\\u00b5m", "\\u03bcm", "&#181;m"}},
      {1, {"mm", "millimeter", "millimetre"}},
      {10, {"cm", "centimeter", "centimetre"}},
      {25.4, {"in", "inch", "inches"}},
      {1e3, {"m", "meter", "metre"}},
  };
  const std::string name = lower_case(text);
  for (const auto& [millimetres, names] : kUnits) {
    for (const std::string_view known : names) {
      if (name == known || (known.size() > 2 && name == std::string(known) + 's')) return LengthUnit{millimetres};
    }
  }
  // As LengthUnit::name spells the rest: "25.4 mm".
  char* rest = nullptr;
  const double millimetres = std::strtod(name.c_str(), &rest);
  if (std::string_view(rest) == " mm" && std::isnormal(millimetres) && millimetres > 0) return LengthUnit{millimetres};
  return std::nullopt;
}

OmeUnit ome_unit(LengthUnit unit) {
  static constexpr OmeUnit kUnits[] = {
      {{1}, "mm", "millimeter"},    {{0}, "pixel", ""},         {{1e-7}, "Å", "angstrom"}, {{1e-6}, "nm", "nanometer"},
      {{1e-3}, "µm", "micrometer"}, {{10}, "cm", "centimeter"}, {{25.4}, "in", "inch"},    {{1e3}, "m", "meter"}};
  for (const OmeUnit& known : kUnits) {
    if (known.unit.name() == unit.name()) return known;
  }
  return kUnits[0];
}

double in_seconds(double step, const std::string& unit) {
  static const std::map<std::string, double> kSeconds = {
      {"us", 1e-6},  {"usec", 1e-6}, {"µs", 1e-6},   {"ms", 1e-3},    {"msec", 1e-3},        {"s", 1},
      {"sec", 1},    {"second", 1},  {"seconds", 1}, {"min", 60},     {"minute", 60},        {"minutes", 60},
      {"h", 3600},   {"hr", 3600},   {"hour", 3600}, {"hours", 3600}, {"microsecond", 1e-6}, {"millisecond", 1e-3},
      {"day", 86400}};
  const auto known = kSeconds.find(unit.empty() && step != 1 ? "s" : lower_case(unit));
  return known != kSeconds.end() && std::isnormal(float(step)) && step > 0 ? step * known->second : 0;
}

}  // namespace volmatch::io
