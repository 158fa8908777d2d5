// The CRC-32 of a digest's lines without their ends, so that a transfer that changes those does no harm.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <string_view>

namespace faultline {

[[nodiscard]] inline std::int64_t add_to_checksum(std::int64_t checksum, std::string_view line) {
  return static_cast<std::int64_t>(crc32_z(checksum, reinterpret_cast<const Bytef*>(line.data()), line.size()));
}

}  // namespace faultline
