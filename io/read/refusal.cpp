#include "io/read/refusal.h"

#include "io/printable.h"

namespace volmatch::io {

namespace fs = std::filesystem;

void require_file(const fs::path& path) {
  if (!fs::exists(path)) refuse("there is no such file or folder. Check the path.");
  if (!fs::is_regular_file(path)) refuse("it is not a regular file. Save the data as one.");
  if (fs::is_empty(path)) refuse_damaged("the file is empty");
}

void rethrow_naming(const fs::path& path) {
  Message cause;
  try {
    throw;
  } catch (const InputError& error) {
    cause = error.message();
  } catch (const fs::filesystem_error& error) {
    const bool is_itself = error.path1().empty() || error.path1() == path;
    cause = fmt::format("{} cannot be read ({}). Check the path and its permissions.",
                        is_itself ? "it" : error.path1().string(), error.code().message());
  }
  const auto tidy = [name = path.filename().string() + ": "](std::string& text) {
    // A lone DICOM file is also named as the slice at fault.
    if (text.starts_with(name)) text.erase(0, name.size());
    // A cause may quote a damaged header.
    text = printable_lines(text);
  };
  throw InputError(printable(path.string()), ": ", cause.edited(tidy));
}

}  // namespace volmatch::io
