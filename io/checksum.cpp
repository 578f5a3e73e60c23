#include "io/checksum.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <fstream>
#include <memory>
#include <vector>

namespace volmatch::io {

std::string checksum_of_text(std::string_view text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

std::string checksum_of_file(const std::filesystem::path& path) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  if (XXH3_64bits_reset(state.get()) != XXH_OK) throw std::bad_alloc();
  std::ifstream file(path, std::ios::binary);
  for (std::vector<char> buffer(1 << 18); file.read(buffer.data(), std::ssize(buffer)).gcount() > 0;) {
    XXH3_64bits_update(state.get(), buffer.data(), file.gcount());
  }
  return file.eof() ? fmt::format("{:016x}", XXH3_64bits_digest(state.get())) : "";
}

}  // namespace volmatch::io
