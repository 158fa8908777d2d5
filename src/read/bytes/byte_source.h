// A stream of bytes, read once from start to end.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "base/error.h"

namespace faultline {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Fills some of `buffer` and says how much; 0 only at the end. What was delivered before an error is good.
  [[nodiscard]] virtual Result<std::size_t> read(std::span<char> buffer) = 0;
};

class MemorySource final : public ByteSource {
 public:
  // `bytes` must outlive this object.
  explicit MemorySource(std::string_view bytes) : rest_(bytes) {}
  [[nodiscard]] Result<std::size_t> read(std::span<char> buffer) override;

 private:
  std::string_view rest_;
};

}  // namespace faultline
