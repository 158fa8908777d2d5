// JSON that has been through people's hands and other tools: with remarks around it, and with numbers as text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/time.h"
#include "read/bytes/document.h"

namespace faultline {

// Less the shell prompts that follow the JSON when it is pasted from a terminal.
[[nodiscard]] std::string_view without_prompts(std::string_view text);

// All of the document in UTF-8, with its remarks turned into empty lines, and without prompts at its end.
[[nodiscard]] Result<std::string> read_json_text(Document& document, std::size_t limit);
[[nodiscard]] Result<Json> read_json(Document& document, std::size_t limit);

// 3, 3.0 and "3" are all the same.
[[nodiscard]] std::optional<double> number_in(const Json& value);
[[nodiscard]] std::optional<std::int64_t> integer_in(const Json& value);
// true, "True" or 1.
[[nodiscard]] bool is_true(const Json& value);
// Unix time in seconds or finer, or a date.
[[nodiscard]] std::optional<Time> moment_in(const Json& value);

}  // namespace faultline
