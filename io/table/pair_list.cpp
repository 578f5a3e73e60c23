#include "io/table/pair_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/table/table.h"
#include "io/table/text_file.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostNameBytes = 200;

/// "Fixed mask" and "fixed_mask" are both "fixedmask".
std::string key_of(std::string_view heading) { return fmt::format("{}", fmt::join(words_of(heading), "")); }

bool is_header(const Row& row) {
  return std::ranges::count(row.cells, "fixed", key_of) > 0 && std::ranges::count(row.cells, "moving", key_of) > 0;
}

std::map<std::string, std::size_t> find_columns(const Row& header, const fs::path& path, PairList& list) {
  constexpr std::size_t kAbsent = -1;
  std::map<std::string, std::size_t> columns;
  for (const char* key : {"name", "fixed", "moving"}) columns[key] = kAbsent;
  for (const char* name : kOptionalColumns) columns[key_of(name)] = kAbsent;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    const std::string key = key_of(header[column]);
    if (columns.contains(key)) {
      if (std::exchange(columns[key], column) != kAbsent) {
        refuse_line(path, header.line, fmt::format("there are two columns '{}'.", header[column]));
      }
    } else if (key.find("mask") != key.npos) {
      refuse_line(path, header.line, fmt::format("name the column '{}' fixed_mask or moving_mask.", header[column]));
    } else if (!key.empty()) {
      list.unused_columns.emplace_back(header[column]);
    }
  }
  return columns;
}

/// Lists are often made on Windows.
fs::path path_in(std::string_view cell) {
  std::string text(cell);
  std::ranges::replace(text, '\\', '/');
  const fs::path path = fs::path(text).lexically_normal();
  // Only the file system can tell where ".." leads.
  return text.find("..") != text.npos ? fs::path(text) : path.has_filename() ? path : path.parent_path();
}

bool is_usable(const std::string& name) {
  const auto is_barred = [](unsigned char letter) {
    return letter == '/' || letter == '\\' || std::iscntrl(letter) != 0;
  };
  return !name.empty() && name[0] != '.' && name.size() <= kMostNameBytes && std::ranges::none_of(name, is_barred) &&
         lower_case(name) != kBatchSummaryName;
}

void check_given_names(const std::vector<ListedPair>& pairs, const fs::path& path) {
  std::map<std::string, int> line_of;
  for (const ListedPair& pair : pairs) {
    if (pair.name.empty()) continue;
    if (!is_usable(pair.name)) {
      refuse_line(path, pair.line,
                  fmt::format("'{}' cannot name a folder. A name has at most {} bytes, no slash, control character or "
                              "leading dot, and is not {}.",
                              pair.name, kMostNameBytes, kBatchSummaryName));
    }
    if (const auto [other, is_new] = line_of.emplace(lower_case(pair.name), pair.line); !is_new) {
      refuse_line(path, pair.line,
                  fmt::format("the name '{}' is also on line {}. Give each pair its own.", pair.name, other->second));
    }
  }
}

/// Ever longer names, until one is the pair's alone.
std::string proposed_name(const ListedPair& pair, std::size_t number, int attempt) {
  fs::path file = pair.moving.filename();
  if (has_extension(file, {".gz"})) file = file.stem();
  // A DICOM folder's name may have dots, and the numbers after them tell it from the others.
  if (file.extension().string().find_first_not_of(".0123456789") != std::string::npos) file = file.stem();
  const std::string folder = pair.moving.parent_path().filename().string();
  if (attempt == 0) return file.string();
  if (attempt == 1) return folder.empty() ? "" : folder + "_" + file.string();
  return fmt::format("pair_{}{}", number, std::string(attempt - 2, '_'));
}

}  // namespace

void name_the_rest(std::vector<ListedPair>& pairs) {
  for (int attempt = 0; std::ranges::count(pairs, "", &ListedPair::name) > 0; ++attempt) {
    std::vector<std::string> names;
    std::map<std::string, int> uses;
    for (const ListedPair& pair : pairs) {
      names.push_back(pair.name.empty() ? proposed_name(pair, names.size() + 1, attempt) : pair.name);
      ++uses[lower_case(names.back())];
    }
    for (std::size_t index = 0; index < pairs.size(); ++index) {
      if (uses[lower_case(names[index])] == 1 && is_usable(names[index])) pairs[index].name = names[index];
    }
  }
}

PairList read_pair_list(const fs::path& path) {
  const std::optional<Table> table = parse_table(read_text(path), path, is_header);
  if (!table) throw InputError(path.string() + ": it has no header with the columns fixed and moving.");
  const Row& header = table->rows[0];
  PairList list;
  const std::map<std::string, std::size_t> columns = find_columns(header, path, list);
  for (const Row& row : table->rows) {
    // "#1" may be a name, but "# " starts a comment.
    const bool is_comment = row[0].starts_with("# ") || (row[0].starts_with('#') && row.cells.size() == 1);
    if (row.cells == header.cells || is_comment) continue;
    if (row.cells.size() > header.cells.size()) {
      refuse_line(path, row.line,
                  fmt::format("it has {} cells under {} headings. Put quotation marks around a path that holds '{}'.",
                              row.cells.size(), header.cells.size(), table->separator));
    }
    const auto cell = [&](std::string_view name) { return row[columns.at(key_of(name))]; };
    for (const char* key : {"fixed", "moving"}) {
      if (cell(key).empty())
        refuse_line(path, row.line, fmt::format("the column {} is empty. Fill it in, or remove the row.", key));
    }
    list.pairs.push_back({row.line, std::string(cell("name")), path_in(cell("fixed")), path_in(cell("moving")), {}});
    for (const char* name : kOptionalColumns) {
      if (!cell(name).empty()) list.pairs.back().optional_files[name] = path_in(cell(name));
    }
    for (const char* kind : {"points", "labels", "also"}) {
      if (cell(fmt::format("fixed_{}", kind)).empty() != cell(fmt::format("moving_{}", kind)).empty())
        refuse_line(path, row.line, fmt::format("give both fixed_{0} and moving_{0}, or neither.", kind));
    }
  }
  if (list.pairs.empty()) throw InputError(path.string() + ": it lists no pairs.");
  check_given_names(list.pairs, path);
  name_the_rest(list.pairs);
  return list;
}

}  // namespace volmatch::io
