#include "io/unit_names.h"

#include <cstdlib>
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

}  // namespace volmatch::io
