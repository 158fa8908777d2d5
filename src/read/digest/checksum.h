// The CRC-32 of a digest's lines without their ends, so that a transfer that changes those does no harm.
// libdeflate's uses the processor's instructions for it; zlib's would be a fifth of the time to load a digest.
#pragma once

#include <libdeflate.h>

#include <cstdint>
#include <string_view>

namespace faultline {

[[nodiscard]] inline std::int64_t add_to_checksum(std::int64_t checksum, std::string_view line) {
  return libdeflate_crc32(static_cast<std::uint32_t>(checksum), line.data(), line.size());
}

}  // namespace faultline
