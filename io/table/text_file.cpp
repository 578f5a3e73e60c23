#include "io/table/text_file.h"

#include <fmt/format.h>

#include <array>
#include <fstream>

#include "core/errors.h"

namespace volmatch::io {

std::string read_text(const std::filesystem::path& path) {
  constexpr std::size_t kMostMebibytes = 256;
  const auto refusal = [&](const std::string& cause) { return InputError(path.string() + ": " + cause); };
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 1 << 16> buffer{}; file.read(buffer.data(), buffer.size()).gcount() > 0;) {
    const std::string_view piece(buffer.data(), file.gcount());
    if (piece.find('\0') != std::string_view::npos) {
      throw refusal("it is not UTF-8 text, but UTF-16, a workbook or a volume. Save a table as \"CSV UTF-8\".");
    }
    text += piece;
    if (text.size() > kMostMebibytes << 20) throw refusal(fmt::format("it is over {} MiB. Split it.", kMostMebibytes));
  }
  if (!file.eof()) throw refusal(fmt::format("it cannot be read ({}).", std::generic_category().message(errno)));
  return text;
}

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace volmatch::io
