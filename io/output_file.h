// An output is written beside its target and renamed when whole, so no reader ever sees part of one.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

namespace volmatch::io {

/// Throws OutputError if a file could not be put at `path`. Leaves nothing behind.
void check_writable(const std::filesystem::path& path);

/// Throws UsageError if two outputs are one file, or if an output is one of the inputs or a file that it reads,
/// under any spelling or link.
void check_distinct(const std::vector<std::filesystem::path>& inputs,
                    const std::vector<std::filesystem::path>& outputs);

/// Makes it with its parents, unless it is there. Throws OutputError.
void make_folder(const std::filesystem::path& folder);

/// Replaces `path` with `text` or throws OutputError and leaves it as it was.
void write_text(const std::filesystem::path& path, std::string_view text);
/// Likewise with these pieces, one after the other.
void write_pieces(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces);

struct OutputTask {
  std::filesystem::path file;
  std::function<void()> write;
};

/// A file takes one writer at a time, so several are done sooner together. Pipes are written in turn, since one
/// program may read them so. Throws the first task's error, once the others have ended.
void write_side_by_side(const std::vector<OutputTask>& tasks);

/// Removes every unfinished output, and stalls whoever would start or finish one. For the thread that ends an
/// interrupted process.
void discard_unfinished_outputs();

}  // namespace volmatch::io
