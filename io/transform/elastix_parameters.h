// The named values in one of elastix's parameter files.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace volmatch::io {

class ElastixParameters {
 public:
  /// As in elastix, a name that ends in .toml means TOML.
  explicit ElastixParameters(const std::filesystem::path& path);

  bool has(const std::string& name) const { return values_.contains(name); }
  /// Without quotation marks, and with a blank between the values of a list.
  std::string text(const std::string& name, const std::string& otherwise = "") const;
  std::vector<double> numbers(const std::string& name, const std::string& otherwise = "") const;

 private:
  void parse_parentheses(std::string_view text);
  void parse_toml(std::string_view text);

  std::map<std::string, std::string> values_;
};

}  // namespace volmatch::io
