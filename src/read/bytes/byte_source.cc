#include "read/bytes/byte_source.h"

namespace faultline {

Result<std::size_t> MemorySource::read(std::span<char> buffer) {
  const std::size_t count = rest_.copy(buffer.data(), buffer.size());
  rest_.remove_prefix(count);
  return count;
}

}  // namespace faultline
