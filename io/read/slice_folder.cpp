#include "io/read/slice_folder.h"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "io/file_names.h"
#include "io/read/refusal.h"

namespace volmatch::io {

std::vector<std::string> short_names(const std::vector<std::filesystem::path>& files) {
  std::string shared = files.empty() ? "" : files[0].string();
  for (const std::filesystem::path& file : files) {
    shared.erase(std::ranges::mismatch(shared, file.native()).in1, shared.end());
  }
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const std::filesystem::path& file : files) names.push_back(file.native().substr(shared.rfind('/') + 1));
  return names;
}

void for_each_slice_file(const std::vector<std::filesystem::path>& files,
                         const std::function<void(std::size_t)>& action) {
  std::vector<Message> causes(files.size());
  tbb::parallel_for(std::size_t{0}, files.size(), [&](std::size_t index) {
    try {
      action(index);
    } catch (const InputError& error) {
      causes[index] = error.message();
    }
  });
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (!causes[index].empty()) throw InputError(short_names(files)[index], ": ", causes[index]);
  }
}

void require_unbroken_numbering(const std::vector<std::filesystem::path>& files) {
  const auto name = [&](std::size_t index) { return files[index].filename().string(); };
  std::vector<NumberedName> names;
  for (std::size_t index = 0; index < files.size(); ++index) {
    names.push_back(split_numbers(files[index].stem().string()));
    if (names[index].pattern != names[0].pattern && !(names[index].numbers.empty() && names[0].numbers.empty())) {
      refuse("{} and {} are not slices of one numbered series. Move the other files away.", name(index - 1),
             name(index));
    }
  }
  if (files.size() < 3 || names[0].numbers.empty()) return;
  // One of the numbers in the names must count the slices, in even steps.
  std::size_t longest_run = 1;
  for (std::size_t place = 0; place < names[0].numbers.size(); ++place) {
    const auto step = [&](std::size_t index) { return names[index].numbers[place] - names[index - 1].numbers[place]; };
    const double even_step = std::min(step(1), step(2));
    std::size_t run = 1;
    while (even_step > 0 && run < files.size() && step(run) == even_step) ++run;
    longest_run = std::max(longest_run, run);
  }
  if (longest_run == files.size()) return;
  refuse("a slice is missing, or series are mixed, between {} and {}. Restore it, or renumber the files.",
         name(longest_run - 1), name(longest_run));
}

}  // namespace volmatch::io
