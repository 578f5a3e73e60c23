// A test fixture with an empty folder of its own.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "io/file_names.h"

namespace volmatch::io {

class ScratchFolder : public testing::Test {
 protected:
  ScratchFolder() {
    std::string name = testing::TempDir() + "volmatch-XXXXXX";
    folder = mkdtemp(name.data());
  }
  ~ScratchFolder() override { std::filesystem::remove_all(folder); }

  std::filesystem::path put(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }
  std::string contents(const std::string& name) const {
    std::ifstream file(folder / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  std::size_t file_count() const { return files_in(folder).size(); }

  std::filesystem::path folder;
};

template <class Failure>
auto fails_saying(const std::string& words) {
  return testing::ThrowsMessage<Failure>(testing::HasSubstr(words));
}

}  // namespace volmatch::io
