// CSV as people and spreadsheets save it: any usual separator, titles above the header, empty rows.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace volmatch::io {

using Cells = std::vector<std::string>;

struct Row {
  int line = 0;
  /// Without the empty ones at the end.
  Cells cells;

  /// Trimmed, and empty past the end.
  std::string_view operator[](std::size_t column) const;
};

struct Table {
  char separator = ',';
  std::vector<Row> titles;
  /// The first is the one that the table was recognised by. None is empty.
  std::vector<Row> rows;
};

/// Finds the separator with which one of the first rows `starts_table`. `path` is for messages. Throws InputError.
std::optional<Table> parse_table(std::string_view text, const std::filesystem::path& path,
                                 const std::function<bool(const Row&)>& starts_table);

/// The runs of letters and digits in a heading, in lower case.
std::vector<std::string> words_of(std::string_view heading);

/// One line of comma-separated text. A cell that a spreadsheet would take for a formula gets an apostrophe first.
std::string csv_line(const Cells& cells);

/// Throws InputError.
[[noreturn]] void refuse_line(const std::filesystem::path& path, int line, const std::string& cause);

}  // namespace volmatch::io
