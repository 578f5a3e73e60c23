#include "io/printable.h"

#include <utf8cpp/utf8.h>

#include <algorithm>

namespace volmatch::io {
namespace {

bool steers_display(char32_t letter) {
  const bool is_control = letter < 0x20 || (letter >= 0x7F && letter < 0xA0);
  const bool reorders_text = (letter >= 0x202A && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
  return is_control || reorders_text;
}

}  // namespace

std::string printable_lines(std::string_view text) {
  std::u32string letters = utf8::utf8to32(utf8::replace_invalid(text, U'?'));
  std::ranges::replace_if(
      letters, [](char32_t letter) { return letter != U'\n' && steers_display(letter); }, U'?');
  return utf8::utf32to8(letters);
}

std::string printable(std::string_view text) {
  std::string line = printable_lines(text);
  std::ranges::replace(line, '\n', '?');
  return line;
}

}  // namespace volmatch::io
