#include "io/table/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

namespace volmatch::io {
namespace {

/// Whether `digits` is like 1,234,567.
bool is_grouped(std::string_view digits, char group) {
  if (digits.starts_with('0') || digits.size() % 4 == 0) return false;
  for (std::size_t at = 0; at < digits.size(); ++at) {
    if ((digits[at] == group) != ((digits.size() - at) % 4 == 0)) return false;
  }
  return true;
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char mark) {
  double sign = 1;
  for (const std::string_view prefix : {"+", "-", "\u2212"}) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    sign = prefix == "+" ? 1 : -1;
    break;
  }
  std::string plain(text);
  if (const char group = mark == '.' ? ',' : '.'; text.find(group) != text.npos) {
    const bool has_exponent = text.find_first_of("eE") != text.npos;
    if (has_exponent || text.rfind(group) > text.find(mark) || !is_grouped(text.substr(0, text.find(mark)), group)) {
      return std::nullopt;
    }
    std::erase(plain, group);
  }
  std::ranges::replace(plain, mark, '.');
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  const bool is_whole_text = error == std::errc() && end == plain.data() + plain.size();
  return is_whole_text && std::isfinite(value) && plain[0] != '-' ? std::optional(sign * value) : std::nullopt;
}

void NumberStyle::observe(std::string_view text) {
  const bool by_point = parse_number(text, '.').has_value(), by_comma = parse_number(text, ',').has_value();
  needs_point_ |= by_point && !by_comma;
  needs_comma_ |= by_comma && !by_point;
  has_point_ |= text.find('.') != text.npos;
  has_comma_ |= text.find(',') != text.npos;
}

std::optional<double> NumberStyle::read(std::string_view text) const {
  const std::optional<double> by_point = parse_number(text, '.'), by_comma = parse_number(text, ',');
  if (!by_point || !by_comma || by_point == by_comma) return by_point ? by_point : by_comma;
  if (needs_point_ != needs_comma_) return needs_point_ ? by_point : by_comma;
  if (!has_comma_) return by_point;
  return !has_point_ && comma_is_likely_ ? by_comma : std::nullopt;
}

}  // namespace volmatch::io
