// The XML of a VTK file, and the way from an array's element to its values.
#pragma once

#include <pugixml.hpp>
#include <string_view>

#include "io/read/vtk_array.h"

namespace volmatch::io {

inline std::string_view attribute_of(pugi::xml_node node, const char* attribute) {
  return node.attribute(attribute).value();
}

class VtkDocument {
 public:
  explicit VtkDocument(const std::filesystem::path& path);

  pugi::xml_node root() const { return document_.child("VTKFile"); }
  const VtkStorage& storage() const { return storage_; }
  /// For an element whose format is not "ascii".
  VtkArray binary_array(pugi::xml_node array) const;

 private:
  /// The file up to its appended data, which are no XML. The document points into it.
  std::string text_;
  pugi::xml_document document_;
  VtkStorage storage_;
  /// Where the appended arrays' offsets count from.
  std::optional<std::int64_t> appended_;
};

}  // namespace volmatch::io
