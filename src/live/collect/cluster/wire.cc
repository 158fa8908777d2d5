#include "live/collect/cluster/wire.h"

#include <fmt/core.h>
#include <sodium.h>
#include <zlib.h>

#include <array>

#include "base/strings.h"
#include "base/unicode.h"
#include "read/bytes/decompress.h"

namespace faultline::collect {
namespace {

constexpr int kAlphabet = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
constexpr std::size_t kLongestRemark = 300;

}  // namespace

std::string gzip(std::string_view bytes) {
  constexpr int kGzipWindow = 15 + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK) return {};
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string gunzip(std::string_view bytes) {
  MemorySource source(bytes);
  const std::unique_ptr<ByteSource> unpacked = decompress(bytes, source);
  std::string text;
  std::array<char, 16384> buffer;
  while (unpacked && text.size() < kLargestReply) {
    const std::size_t count = unpacked->read(buffer).value_or(0);
    if (count == 0) break;
    text.append(buffer.data(), count);
  }
  return text;
}

std::string to_base64(std::string_view bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), kAlphabet), '\0');
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                    kAlphabet);
  text.pop_back();
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  if (!text.empty() && sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(),
                                         text.size(), nullptr, &size, nullptr, kAlphabet) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

std::string reply_lines(std::string_view digest_text) {
  constexpr std::size_t kBytesOfALine = 600;  // srun cuts lines at 1,024
  const std::string packed = gzip(digest_text);
  std::string lines;
  for (std::size_t at = 0; at < packed.size(); at += kBytesOfALine) {
    lines += fmt::format("{}{} {}\n", kDataMark, at / kBytesOfALine,
                         to_base64(std::string_view(packed).substr(at, kBytesOfALine)));
  }
  return lines.append(kEndMark).append(1, '\n');
}

void Reply::take(std::string_view line) {
  line = trim(line);
  if (line.starts_with(kHelloMark)) {
    began = true;
  } else if (consume(line, kDataMark)) {
    const std::optional<std::string> bytes = from_base64(after(line, " "));
    is_broken = is_broken || !bytes || to_int64(before(line, " ")) != static_cast<std::int64_t>(lines++) ||
                packed.size() > kLargestReply;
    if (!is_broken) packed += *bytes;
  } else if (consume(line, kErrorMark)) {
    error = shorten(printable(line), kLongestRemark);
    ended = true;
  } else if (line == kEndMark || line == kNoProgramMark) {
    lacks_program = line == kNoProgramMark;
    ended = true;
  } else if (!line.empty()) {
    last_words = shorten(printable(line), kLongestRemark);
  }
}

}  // namespace faultline::collect
