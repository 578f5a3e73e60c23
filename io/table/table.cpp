#include "io/table/table.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/table/numbers.h"
#include "io/table/text_file.h"

namespace volmatch::io {
namespace {

constexpr int kMostTitleLines = 1000;
/// A heading may have line breaks.
constexpr int kMostHeaderLines = 8;
constexpr std::size_t kMostHeaderBytes = 1 << 16;

/// Removes the first line from `text`, and returns it with its line break.
std::string_view take_line(std::string_view& text) {
  const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view line = text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

struct Splitter {
  char separator;
  int line;
  std::vector<Row> rows{};
  Row row{};
  /// The first row with a quotation mark that swallows the lines after it.
  int runaway_line = 0;

  static void take_cell(void* bytes, std::size_t size, void* splitter) {
    auto& self = *static_cast<Splitter*>(splitter);
    const std::string_view cell(static_cast<const char*>(bytes), size);
    const bool swallows = cell.find_first_of("\r\n") != cell.npos && std::ranges::count(cell, '"') % 2 == 1;
    if (swallows && self.runaway_line == 0) self.runaway_line = self.row.line;
    if (self.separator != ' ' || !cell.empty()) self.row.cells.emplace_back(cell);
  }

  static void end_row(int /*terminator*/, void* splitter) {
    auto& self = *static_cast<Splitter*>(splitter);
    while (!self.row.cells.empty() && trimmed(self.row.cells.back()).empty()) self.row.cells.pop_back();
    if (!self.row.cells.empty()) self.rows.push_back(std::move(self.row));
    self.row = {};
  }

  /// Line by line, so that each row knows where it starts.
  void split(std::string_view text, std::size_t most_lines) {
    csv_parser parser{};
    csv_init(&parser, CSV_REPALL_NL);
    const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, 1 << 16);
    const auto feed = [&](std::string_view piece) {
      if (row.line == 0) row.line = line;
      if (csv_parse(&parser, piece.data(), piece.size(), take_cell, end_row, this) != piece.size())
        throw std::bad_alloc();
    };
    for (; !text.empty() && most_lines > 0; --most_lines, ++line) feed(take_line(text));
    feed("\n");
    if (runaway_line == 0) runaway_line = row.line;
  }
};

bool is_formula(std::string_view cell) {
  cell = trimmed(cell);
  return cell.find_first_of("=+-@\r\n") == 0 && cell != "-" && !NumberStyle::is_number(cell);
}

}  // namespace

std::string_view Row::operator[](std::size_t column) const {
  return column < cells.size() ? trimmed(cells[column]) : std::string_view();
}

std::optional<Table> parse_table(std::string_view text, const std::filesystem::path& path,
                                 const std::function<bool(const Row&)>& starts_table) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  // Commas and spaces also occur within the cells of the other kinds, so they come last.
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    std::vector<Row> titles;
    // Each line is tried afresh, since a title need not be valid CSV.
    std::string_view rest = text;
    for (int line = 1; line <= kMostTitleLines && !rest.empty(); ++line, take_line(rest)) {
      Splitter top{separator, line};
      top.split(rest.substr(0, kMostHeaderBytes), kMostHeaderLines);
      if (top.rows.empty() || top.rows[0].line != line) continue;
      if (!starts_table(top.rows[0])) {
        titles.push_back(std::move(top.rows[0]));
        continue;
      }
      Splitter all{separator, line};
      all.split(rest, rest.size());
      if (all.runaway_line != 0) refuse_line(path, all.runaway_line, "a quotation mark is not closed.");
      // The trial may have cut the row short.
      if (!starts_table(all.rows[0])) break;
      return Table{separator, std::move(titles), std::move(all.rows)};
    }
  }
  return std::nullopt;
}

std::vector<std::string> words_of(std::string_view heading) {
  std::vector<std::string> words;
  bool within_word = false;
  for (const char letter : lower_case(trimmed(heading))) {
    const auto code = static_cast<unsigned char>(letter);
    const bool belongs = std::isalnum(code) != 0 || code >= 0x80;
    if (belongs && !within_word) words.emplace_back();
    if (belongs) words.back() += letter;
    within_word = belongs;
  }
  return words;
}

std::string csv_line(const Cells& cells) {
  Cells written;
  for (const std::string& cell : cells) {
    const std::string text = is_formula(cell) ? "'" + cell : cell;
    // A spreadsheet set to another separator must not split a cell either.
    if (text.find_first_of(",;\t\"\r\n") == text.npos && trimmed(text) == text) {
      written.push_back(text);
      continue;
    }
    std::string& quoted = written.emplace_back(csv_write(nullptr, 0, text.data(), text.size()), '\0');
    csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  }
  return fmt::format("{}\n", fmt::join(written, ","));
}

void refuse_line(const std::filesystem::path& path, int line, const std::string& cause) {
  throw InputError(fmt::format("{}, line {}: {}", path.string(), line, cause));
}

}  // namespace volmatch::io
