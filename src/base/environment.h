// This process's environment, in which a variable that is empty counts as not set.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace faultline {

[[nodiscard]] inline std::optional<std::string> process_environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace faultline
