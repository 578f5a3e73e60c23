#include "io/output_file.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <map>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/read_volume.h"
#include "io/transform_file.h"
#include "io/write/pending_file.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

/// Equal for every name of one file, whether or not it exists yet.
std::string identity_of(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return final_target(without_final_slash(path)).string();
  return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

std::vector<fs::path> files_to_protect(const fs::path& input) {
  std::vector<fs::path> files{input};
  for (const auto list : {files_of, transform_files_of}) {
    try {
      std::ranges::move(list(input), std::back_inserter(files));
      break;
    } catch (const InputError&) {
      // It is another kind of file, or a broken one, which is refused when it is read.
    }
  }
  return files;
}

/// Writing a Zarr store replaces its folder, and so all that lies in it.
void check_outside_stores(const std::vector<fs::path>& files, const std::vector<fs::path>& outputs) {
  for (const fs::path& store : outputs) {
    if (!has_zarr_extension(store)) continue;
    const std::string inside = (final_target(without_final_slash(store)) / "").string();
    for (const fs::path& file : files) {
      if (!final_target(without_final_slash(file)).native().starts_with(inside)) continue;
      throw UsageError(fmt::format("the output {} would overwrite {}, which lies in it. Give it another name.",
                                   store.string(), file.string()));
    }
  }
}

}  // namespace

void check_writable(const fs::path& path) {
  // Opening and closing a pipe would end its reader.
  if (is_stream(path)) return;
  PendingFile(path).append("?");
}

void check_distinct(const std::vector<fs::path>& inputs, const std::vector<fs::path>& outputs) {
  std::map<std::string, fs::path> output_named;
  for (const fs::path& output : outputs) {
    if (is_stream(output)) continue;
    if (const auto [other, is_new] = output_named.emplace(identity_of(output), output); !is_new) {
      throw UsageError(fmt::format("the outputs {} and {} are one file. Give each its own name.",
                                   other->second.string(), output.string()));
    }
  }
  check_outside_stores(outputs, outputs);
  check_outside_stores(inputs, outputs);
  for (const fs::path& input : inputs) {
    for (const fs::path& file : files_to_protect(input)) {
      if (const auto output = output_named.find(identity_of(file)); output != output_named.end()) {
        throw UsageError(fmt::format("the output {} would overwrite the input {}. Give it another name.",
                                     output->second.string(), input.string()));
      }
    }
  }
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw OutputError(fmt::format("{}: the folder cannot be made ({}).", folder.string(), error.message()));
}

void write_text(const fs::path& path, std::string_view text) { write_pieces(path, {text}); }

void write_pieces(const fs::path& path, std::initializer_list<std::string_view> pieces) {
  PendingFile file(path);
  for (const std::string_view piece : pieces) file.append(piece);
  file.commit();
}

void write_side_by_side(const std::vector<OutputTask>& tasks) {
  if (std::ranges::any_of(tasks, is_stream, &OutputTask::file)) {
    for (const OutputTask& task : tasks) task.write();
    return;
  }
  std::vector<std::exception_ptr> errors(tasks.size());
  tbb::parallel_for(std::size_t{0}, tasks.size(), [&](std::size_t index) {
    // An exception that reached TBB would cut the other tasks' loops short, and they would commit what they had.
    try {
      tasks[index].write();
    } catch (...) {
      errors[index] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void discard_unfinished_outputs() { PendingFile::discard_all(); }

}  // namespace volmatch::io
