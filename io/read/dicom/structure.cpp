#include "io/read/dicom/structure.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "io/read/byte_source.h"
#include "io/read/refusal.h"

namespace volmatch::io {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kPreamble = 128;
constexpr std::string_view kMagic = "DICM";
constexpr std::uint32_t kStoredSopClass = 0x00020002;
constexpr std::uint32_t kTransferSyntax = 0x00020010;
constexpr std::uint32_t kFloatPixelData = 0x7FE00008;
constexpr std::uint32_t kDoublePixelData = 0x7FE00009;
constexpr std::uint32_t kPixelData = 0x7FE00010;
constexpr std::uint32_t kItem = 0xFFFEE000;
constexpr std::uint32_t kItemEnd = 0xFFFEE00D;
constexpr std::uint32_t kSequenceEnd = 0xFFFEE0DD;
constexpr int kMaxDepth = 64;

bool has_preamble(std::string_view start) {
  return start.size() > kPreamble && start.substr(kPreamble).starts_with(kMagic);
}

bool is_among(std::string_view pairs, std::string_view vr) {
  for (std::size_t at = 0; at < pairs.size(); at += 3) {
    if (pairs.substr(at, 2) == vr) return true;
  }
  return false;
}
bool has_long_length(std::string_view vr) { return is_among("OB OD OF OL OV OW SQ SV UC UN UR UT UV", vr); }
bool is_vr(std::string_view vr) {
  return has_long_length(vr) || is_among("AE AS AT CS DA DS DT FD FL IS LO LT PN SH SL SS ST TM UI UL US", vr);
}

[[noreturn]] void refuse_framing() { refuse_damaged("it is a truncated or corrupt DICOM file"); }

class Walker {
 public:
  explicit Walker(std::istream& file) : file_(file), size_(file.seekg(0, std::ios::end).tellg()) {
    if (has_preamble(peek(std::min<std::int64_t>(size_, kPreamble + kMagic.size())))) skip(kPreamble + kMagic.size());
  }

  DicomMeta walk_meta() {
    constexpr std::uint32_t kMaxUid = 64;
    DicomMeta meta;
    while (peek(2) == "\2\0"sv) {
      const Element element = next_element(is_vr(peek(6).substr(4)));
      std::string* uid = element.tag == kTransferSyntax   ? &meta.syntax
                         : element.tag == kStoredSopClass ? &meta.sop_class
                                                          : nullptr;
      if (uid && element.length <= kMaxUid) {
        *uid = peek(element.length);
        std::erase_if(*uid, [](char letter) { return letter == '\0' || letter == ' '; });
      }
      skip(element.length);
    }
    meta.end = at_;
    return meta;
  }

  std::optional<DicomPixelData> walk_file() {
    const std::string syntax = walk_meta().syntax;
    // GDCM would guess a byte order, and allocate whatever lengths that gives.
    if (syntax.empty() && peek(2) != "\x08\0"sv) refuse_framing();
    big_endian_ = syntax == "1.2.840.10008.1.2.2";
    walk_elements(size_, false, 0);
    file_.seekg(0);
    return pixels_;
  }

 private:
  struct Element {
    std::uint32_t tag;
    std::string vr;
    std::uint32_t length;
  };

  void skip(std::int64_t bytes) {
    if (bytes > size_ - at_) refuse_framing();
    at_ += bytes;
  }

  std::string peek(std::int64_t count) {
    constexpr std::int64_t kWindow = 8192;
    if (size_ <= 0 || count > size_ - at_) refuse_framing();
    if (at_ + count > window_start_ + std::ssize(window_)) {
      window_start_ = at_;
      window_.resize(std::min(kWindow, size_ - at_));
      if (!file_.seekg(at_).read(window_.data(), std::ssize(window_))) refuse_framing();
    }
    return window_.substr(at_ - window_start_, count);
  }

  std::uint32_t number(int bytes) {
    std::string digits = peek(bytes);
    skip(bytes);
    if (!big_endian_) std::ranges::reverse(digits);
    std::uint32_t value = 0;
    for (const unsigned char digit : digits) value = value << 8 | digit;
    return value;
  }

  Element next_element(bool is_explicit) {
    const std::uint32_t group = number(2);
    const std::uint32_t tag = group << 16 | number(2);
    if (!is_explicit || group == kItem >> 16) return {tag, "", number(4)};
    const std::string vr = peek(2);
    if (!is_vr(vr)) refuse_framing();
    skip(has_long_length(vr) ? 4 : 2);
    return {tag, vr, number(has_long_length(vr) ? 4 : 2)};
  }

  /// Up to `end`, or if `delimited` up to an item's end mark.
  void walk_elements(std::int64_t end, bool delimited, int depth) {
    if (depth > kMaxDepth) refuse_framing();
    // Each data set shows this itself: those of unknown sequences are implicit in any file.
    const bool is_explicit = at_ < end && is_vr(peek(6).substr(4));
    while (delimited || at_ < end) {
      const Element element = next_element(is_explicit);
      if (delimited && element.tag == kItemEnd) return;
      if (element.tag >> 16 == kItem >> 16) refuse_framing();
      if (element.length == kDicomUndefinedLength || element.vr == "SQ") {
        walk_items(element, depth);
      } else {
        skip(element.length);
      }
      // Some writers pad the file after the pixels.
      if (depth == 0 &&
          (element.tag == kPixelData || element.tag == kFloatPixelData || element.tag == kDoublePixelData)) {
        pixels_ = {std::uint16_t(element.tag), element.length, at_};
        return;
      }
    }
    if (at_ != end) refuse_framing();
  }

  void walk_items(const Element& sequence, int depth) {
    const bool delimited = sequence.length == kDicomUndefinedLength;
    const std::int64_t end = at_ + sequence.length;
    while (delimited || at_ < end) {
      const Element item = next_element(false);
      if (delimited && item.tag == kSequenceEnd) return;
      if (item.tag != kItem) refuse_framing();
      if (sequence.tag == kPixelData) {
        skip(item.length);
      } else {
        walk_elements(at_ + item.length, item.length == kDicomUndefinedLength, depth + 1);
      }
    }
    if (at_ != end) refuse_framing();
  }

  std::istream& file_;
  std::int64_t size_;
  std::int64_t at_ = 0;
  std::string window_;
  std::int64_t window_start_ = 0;
  bool big_endian_ = false;
  std::optional<DicomPixelData> pixels_;
};

}  // namespace

bool looks_like_dicom(const std::filesystem::path& path) {
  const std::string start = first_bytes(path, kPreamble + kMagic.size());
  if (has_preamble(start) || start.size() <= kPreamble) return has_preamble(start);
  // With no preamble, a file starts with a low and short element of group 2 or 8.
  const bool is_low = (start[0] == 2 || start[0] == 8) && start[1] == 0 && start[3] == 0;
  return is_low && (is_vr(start.substr(4, 2)) || (start[4] != 0 && start.substr(5, 3) == "\0\0\0"sv));
}

DicomMeta read_dicom_meta(const std::filesystem::path& path) {
  if (!looks_like_dicom(path)) refuse_framing();
  std::ifstream file(path, std::ios::binary);
  return Walker(file).walk_meta();
}

std::unique_ptr<std::istream> open_dicom_stream(const std::filesystem::path& path, const DicomMeta& meta,
                                                bool is_relabelled) {
  const bool is_deflated = meta.syntax == "1.2.840.10008.1.2.1.99";
  if (!is_deflated && !is_relabelled) return std::make_unique<std::ifstream>(path, std::ios::binary);
  // The group's length, and the transfer syntax.
  constexpr std::string_view kMeta =
      "\2\0\0\0UL\4\0\x1c\0\0\0\2\0\x10\0UI\x14\0"
      "1.2.840.10008.1.2.1\0"sv;
  std::string bytes = std::string(kPreamble, '\0').append(kMagic).append(kMeta);
  bytes += is_deflated ? inflate_bare_stream(path, meta.end)
                       : first_bytes(path, std::filesystem::file_size(path)).substr(meta.end);
  return std::make_unique<std::istringstream>(std::move(bytes));
}

std::optional<DicomPixelData> require_whole_dicom(std::istream& stream) { return Walker(stream).walk_file(); }

}  // namespace volmatch::io
