#include "read/bytes/decompress.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <optional>

#include "read/bytes/damage.h"

namespace faultline {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kInputBytes = 64 * 1024;
constexpr std::size_t kMaxStepBytes = 1 << 30;  // zlib and bzip2 count in 32 bits
constexpr int kMaxWindowLog = 27;               // 128 MiB; the highest presets of xz and zstd stay within it

enum class Step { kMore, kStreamEnd, kCorrupt, kWindowTooLarge };

// A codec starts at the beginning of one stream. step() shortens `in` and `out` by what it has used of them.

// zlib, liblzma and libbz2 name the fields of their streams alike.
template <typename Stream, typename Call>
auto run(Stream& stream, std::span<char>& in, std::span<char>& out, Call call) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(in.data());
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = out.size();
  const auto status = call(&stream);
  in = in.last(stream.avail_in);
  out = out.last(stream.avail_out);
  return status;
}

struct Gzip {
  Gzip() { inflateInit2(&stream, MAX_WBITS + 16); }
  Gzip(const Gzip&) = delete;
  ~Gzip() { inflateEnd(&stream); }
  Step step(std::span<char>& in, std::span<char>& out) {
    const int status = run(stream, in, out, [](z_stream* s) { return inflate(s, Z_NO_FLUSH); });
    if (status == Z_STREAM_END) return Step::kStreamEnd;
    return status == Z_OK || status == Z_BUF_ERROR ? Step::kMore : Step::kCorrupt;
  }
  z_stream stream{};
};

struct Bzip2 {
  Bzip2() { BZ2_bzDecompressInit(&stream, 0, 0); }
  Bzip2(const Bzip2&) = delete;
  ~Bzip2() { BZ2_bzDecompressEnd(&stream); }
  Step step(std::span<char>& in, std::span<char>& out) {
    const int status = run(stream, in, out, BZ2_bzDecompress);
    if (status == BZ_STREAM_END) return Step::kStreamEnd;
    return status == BZ_OK ? Step::kMore : Step::kCorrupt;
  }
  bz_stream stream{};
};

struct Xz {
  Xz() : ready(lzma_stream_decoder(&stream, (1U << kMaxWindowLog) + (1U << 20U), 0) == LZMA_OK) {}
  Xz(const Xz&) = delete;
  ~Xz() { lzma_end(&stream); }
  Step step(std::span<char>& in, std::span<char>& out) {
    if (!ready) return Step::kWindowTooLarge;
    const lzma_ret status = run(stream, in, out, [](lzma_stream* s) { return lzma_code(s, LZMA_RUN); });
    if (status == LZMA_STREAM_END) return Step::kStreamEnd;
    if (status == LZMA_MEMLIMIT_ERROR) return Step::kWindowTooLarge;
    return status == LZMA_OK || status == LZMA_BUF_ERROR ? Step::kMore : Step::kCorrupt;
  }
  lzma_stream stream{};
  bool ready;
};

struct Zstd {
  Zstd() { ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, kMaxWindowLog); }
  Zstd(const Zstd&) = delete;
  ~Zstd() { ZSTD_freeDCtx(context); }
  Step step(std::span<char>& in, std::span<char>& out) const {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context, &to, &from);
    in = in.subspan(from.pos);
    out = out.subspan(to.pos);
    if (ZSTD_isError(status) == 0) return status == 0 ? Step::kStreamEnd : Step::kMore;
    return ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge ? Step::kWindowTooLarge
                                                                                 : Step::kCorrupt;
  }
  ZSTD_DCtx* context = ZSTD_createDCtx();
};

template <typename Codec>
class Decompressor final : public ByteSource {
 public:
  explicit Decompressor(ByteSource& source) : source_(source) {}

  Result<std::size_t> read(std::span<char> buffer) override {
    buffer = buffer.first(std::min(buffer.size(), kMaxStepBytes));
    std::span<char> out = buffer;
    while (!out.empty() && !finished_) advance(out);
    if (out.size() == buffer.size() && error_) return fail(*error_);
    return buffer.size() - out.size();
  }

 private:
  void advance(std::span<char>& out) {
    if (in_.empty() && !input_ended_) refill();
    if (!codec_) {
      // Zero bytes may pad the gap between two streams, and the end.
      while (!in_.empty() && in_.front() == 0) in_ = in_.subspan(1);
      finished_ = in_.empty() && input_ended_;
      if (in_.empty()) return;
      codec_.emplace();
    }
    const std::size_t room = out.size();
    switch (codec_->step(in_, out)) {
      case Step::kMore:
        if (input_ended_ && out.size() == room) stop(error_of(Damage::kCutShort));
        break;
      case Step::kStreamEnd:
        codec_.reset();
        break;
      case Step::kCorrupt:
        stop(error_of(Damage::kCorrupt));
        break;
      case Step::kWindowTooLarge:
        stop(error_of(Damage::kUnreadable, "unpacking it needs more than 128 MiB of memory"));
        break;
    }
  }

  void refill() {
    const Result<std::size_t> count = source_.read({input_.get(), kInputBytes});
    if (!count) error_ = count.error();
    in_ = {input_.get(), count.value_or(0)};
    input_ended_ = in_.empty();
  }

  void stop(Error error) {
    if (!error_) error_ = std::move(error);
    finished_ = true;
  }

  ByteSource& source_;
  std::unique_ptr<char[]> input_ = std::make_unique_for_overwrite<char[]>(kInputBytes);
  std::span<char> in_;
  std::optional<Codec> codec_;
  bool input_ended_ = false;
  bool finished_ = false;
  std::optional<Error> error_;
};

}  // namespace

std::unique_ptr<ByteSource> decompress(std::string_view head, ByteSource& source) {
  if (head.starts_with("\x1F\x8B\x08")) return std::make_unique<Decompressor<Gzip>>(source);
  if (head.starts_with("\xFD\x37zXZ\0"sv)) return std::make_unique<Decompressor<Xz>>(source);
  // pzstd starts with a skippable frame.
  if (head.starts_with("\x28\xB5\x2F\xFD") || head.starts_with("\x50\x2A\x4D\x18")) {
    return std::make_unique<Decompressor<Zstd>>(source);
  }
  if (head.starts_with("BZh") && head.size() >= 10 && (head.substr(4, 6) == "1AY&SY" || head[4] == 0x17)) {
    return std::make_unique<Decompressor<Bzip2>>(source);
  }
  return nullptr;
}

}  // namespace faultline
