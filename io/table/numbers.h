// Numbers in tables, with a decimal point or a decimal comma.
#pragma once

#include <optional>
#include <string_view>

namespace volmatch::io {

/// A finite number whose decimal mark is `mark`, '.' or ','. The other of the two may group its thousands.
std::optional<double> parse_number(std::string_view text, char mark);

/// Reads a table's numbers. "1,234" means one thing or another, so the rest of the table has to tell.
class NumberStyle {
 public:
  /// Spreadsheets separate cells by semicolons where the comma is the decimal mark.
  explicit NumberStyle(char separator) : comma_is_likely_(separator == ';') {}

  /// Show it every number before the first is read.
  void observe(std::string_view text);
  /// Nothing if it is no number, or if it could be two.
  std::optional<double> read(std::string_view text) const;

  static bool is_number(std::string_view text) { return parse_number(text, '.') || parse_number(text, ','); }

 private:
  bool comma_is_likely_;
  bool needs_point_ = false, needs_comma_ = false;
  bool has_point_ = false, has_comma_ = false;
};

}  // namespace volmatch::io
