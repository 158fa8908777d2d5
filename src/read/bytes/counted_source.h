#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "read/bytes/byte_source.h"

namespace faultline {

// Tells `on_bytes` of all that is read from `source`, which must outlive it.
class CountedSource final : public ByteSource {
 public:
  CountedSource(ByteSource& source, std::function<void(std::int64_t)> on_bytes)
      : source_(source), on_bytes_(std::move(on_bytes)) {}

  Result<std::size_t> read(std::span<char> buffer) override {
    Result<std::size_t> count = source_.read(buffer);
    if (count) on_bytes_(static_cast<std::int64_t>(*count));
    failed_ |= !count;
    return count;
  }
  [[nodiscard]] bool failed() const { return failed_; }

 private:
  ByteSource& source_;
  std::function<void(std::int64_t)> on_bytes_;
  bool failed_ = false;
};

}  // namespace faultline
