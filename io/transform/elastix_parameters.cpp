#include "io/transform/elastix_parameters.h"

#include <toml++/toml.h>

#include "io/file_names.h"
#include "io/read/refusal.h"
#include "io/transform/entries.h"

namespace volmatch::io {
namespace {

std::string text_of_toml(const toml::node& node) {
  if (const toml::array* list = node.as_array()) {
    std::string text;
    for (const toml::node& item : *list) text.append(text_of_toml(item)).push_back(' ');
    return without_blanks(text);
  }
  if (node.is_boolean()) return node.value_or(false) ? "true" : "false";
  return node.is_number() ? fmt::to_string(node.value_or(0.0)) : node.value_or(std::string());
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

void ElastixParameters::parse_toml(std::string_view text) try {
  for (const auto& [name, value] : toml::parse(text)) values_[std::string(name.str())] = text_of_toml(value);
} catch (const toml::parse_error& error) {
  refuse("line {} is not valid TOML ({}). Correct it.", error.source().begin.line, error.description());
}

}  // namespace volmatch::io
