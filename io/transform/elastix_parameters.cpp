#include "io/transform/elastix_parameters.h"

#include "io/file_names.h"
#include "io/read/refusal.h"
#include "io/transform/entries.h"

namespace volmatch::io {
namespace {

/// Removes a quoted TOML string from the start of `line`, and returns what it says. Nothing if it is not closed. A
/// backslash that escapes neither itself nor a quotation mark stays, as in a path that was typed on Windows.
std::optional<std::string> take_string(std::string_view& line) {
  std::string text;
  for (std::size_t at = 1; at < line.size(); ++at) {
    if (line[at] == line[0]) return line.remove_prefix(at + 1), text;
    const std::string_view two = line.substr(at, 2);
    at += int(line[0] == '"' && (two == R"(\\)" || two == R"(\")"));
    text += line[at];
  }
  return std::nullopt;
}

/// Appends one line of a TOML value, with blanks for its commas and brackets. Returns whether it is valid.
bool append_toml_values(std::string_view line, std::string& values, int& open_lists) {
  while (!line.empty() && line[0] != '#') {
    const char letter = line[0];
    if (letter == '"' || letter == '\'') {
      const std::optional<std::string> text = take_string(line);
      if (!text) return false;
      values += *text;
      continue;
    }
    const bool separates = std::string_view(" \t,[]").find(letter) != std::string_view::npos;
    if (!separates && std::isalnum(static_cast<unsigned char>(letter)) == 0 &&
        std::string_view("+-._").find(letter) == std::string_view::npos)
      return false;
    open_lists += int(letter == '[') - int(letter == ']');
    // A number may have underscores between its digits.
    if (letter != '_') values += separates ? ' ' : letter;
    line.remove_prefix(1);
  }
  values += ' ';
  return true;
}

}  // namespace

ElastixParameters::ElastixParameters(const std::filesystem::path& path) {
  const std::string text = whole_transform_file(path);
  has_extension(path, {".toml"}) ? parse_toml(text) : parse_parentheses(text);
}

std::string ElastixParameters::text(const std::string& name, const std::string& otherwise) const {
  return has(name) ? values_.at(name) : otherwise;
}

std::vector<double> ElastixParameters::numbers(const std::string& name, const std::string& otherwise) const {
  return leading_numbers(text(name, otherwise));
}

/// Lines of the form (Name value ...).
void ElastixParameters::parse_parentheses(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (!line.starts_with('(')) continue;
    const std::size_t gap = line.find_first_of(" \t)");
    std::string values;
    bool is_quoted = false;
    std::size_t at = gap;
    for (; at < line.size() && (is_quoted || line[at] != ')'); ++at) {
      is_quoted ^= line[at] == '"';
      if (line[at] != '"') values += line[at];
    }
    if (at >= line.size()) refuse_damaged(fmt::format("it is truncated or damaged in the line {:.40}", line));
    values_[std::string(line.substr(1, gap - 1))] = without_blanks(values);
  }
}

/// elastix uses only `Name = value` and `Name = [values]`. Debian's toml++ 3.3 can abort on a damaged file.
void ElastixParameters::parse_toml(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t sign = line.find('=');
    std::string values;
    int open_lists = 0;
    bool is_valid = sign != line.npos && append_toml_values(line.substr(sign + 1), values, open_lists);
    while (is_valid && open_lists > 0 && !text.empty())
      is_valid = append_toml_values(take_line(text), values, open_lists);
    if (!is_valid || open_lists != 0)
      refuse("the entry that starts with {:.40} is not complete, or not in the TOML that elastix writes. Correct it.",
             line);
    values_[without_blanks(line.substr(0, sign))] = without_blanks(values);
  }
}

}  // namespace volmatch::io
