#include "io/read/vtk_document.h"

#include <bit>
#include <cstring>

#include "core/available_memory.h"
#include "io/conventions.h"
#include "io/read/byte_source.h"
#include "io/read/stored_volume.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

void require_closing_tag(const fs::path& path) {
  const auto size = std::int64_t(fs::file_size(path));
  std::string end(std::min<std::int64_t>(size, 64), '\0');
  ByteSource(path, size - std::ssize(end), false).read(std::as_writable_bytes(std::span(end)));
  if (end.find("</VTKFile>") == end.npos) refuse_damaged("it is truncated, or it is not a VTK XML file");
}

Compression vtk_compression(std::string_view compressor) {
  if (compressor.empty()) return Compression::kNone;
  if (compressor == kVtkZlib) return Compression::kDeflate;
  if (compressor == "vtkLZ4DataCompressor") return Compression::kLz4;
  refuse(
      "its compression, {:.40}, is not supported. Save it with zlib, or convert it:\n"
      "python3 -c \"import vtk; r = vtk.vtkXMLImageDataReader(); r.SetFileName('IN'); r.Update(); "
      "w = vtk.vtkXMLImageDataWriter(); w.SetInputData(r.GetOutput()); w.SetFileName('OUT.vti'); w.Write()\"",
      compressor);
}

}  // namespace

VtkDocument::VtkDocument(const fs::path& path) {
  constexpr std::size_t kUsualHeaderBytes = 1 << 20;
  require_closing_tag(path);
  const auto find_marker = [this] { return text_.find('_', text_.find("<AppendedData")); };
  text_ = first_bytes(path, kUsualHeaderBytes);
  if (find_marker() == text_.npos) {
    require_host_memory(std::int64_t(fs::file_size(path)), "reading " + path.string());
    text_ = first_bytes(path, fs::file_size(path));
  }
  if (const std::size_t marker = find_marker(); marker != text_.npos) {
    appended_ = marker + 1;
    text_.replace(marker, text_.npos, "</AppendedData></VTKFile>");
  }
  // With no conversions, each text keeps its place in the file.
  if (!document_.load_buffer_inplace(text_.data(), text_.size(), pugi::parse_minimal, pugi::encoding_utf8))
    refuse_damaged("its XML is corrupt");
  storage_ = {path, attribute_of(root(), "header_type") == "UInt64",
              (attribute_of(root(), "byte_order") == "BigEndian") != (std::endian::native == std::endian::big),
              vtk_compression(attribute_of(root(), "compressor"))};
}

VtkArray VtkDocument::binary_array(pugi::xml_node array) const {
  const std::string_view format = attribute_of(array, "format");
  if (format == "appended" && appended_) {
    const bool is_base64 = attribute_of(root().child("AppendedData"), "encoding") != "raw";
    return {storage_, {*appended_ + as_count(array.attribute("offset").as_double()), is_base64}};
  }
  const pugi::xml_node text = array.text().data();
  if (format != "binary" || !text) refuse_damaged("one of its arrays has no values");
  return {storage_, {text.offset_debug() + std::int64_t(std::strspn(text.value(), " \t\r\n")), true}};
}

}  // namespace volmatch::io
