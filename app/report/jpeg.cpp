#include "app/report/jpeg.h"

#include <turbojpeg.h>

#include <memory>

extern "C" {
#include <b64/cencode.h>
}

#include "core/errors.h"

namespace volmatch::report {

std::string jpeg_in_base64(const std::vector<std::uint8_t>& pixels, int width) {
  constexpr int kJpegQuality = 85;
  const int height = int(pixels.size()) / width;
  const std::unique_ptr<void, decltype(&tjDestroy)> encoder(tjInitCompress(), tjDestroy);
  std::vector<unsigned char> jpeg(tjBufSize(width, height, TJSAMP_GRAY));
  unsigned char* start = jpeg.data();
  unsigned long size = jpeg.size();
  if (tjCompress2(encoder.get(), pixels.data(), width, 0, height, TJPF_GRAY, &start, &size, TJSAMP_GRAY, kJpegQuality,
                  TJFLAG_NOREALLOC) != 0) {
    throw OutputError(std::string("the report's pictures cannot be made: ") + tjGetErrorStr2(encoder.get()));
  }
  std::string text(2 * size + 8, '\0');
  base64_encodestate state;
  base64_init_encodestate(&state);
  const int written = base64_encode_block(reinterpret_cast<const char*>(start), int(size), text.data(), &state);
  text.resize(written + base64_encode_blockend(&text[written], &state));
  return text;
}

}  // namespace volmatch::report
