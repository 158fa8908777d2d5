// Makes other people's bytes safe to show: valid UTF-8, no control sequences, known width.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace faultline {

// Length of the valid UTF-8 character that starts `text`; 0 if there is none.
[[nodiscard]] std::size_t utf8_length(std::string_view text);

[[nodiscard]] bool is_utf8(std::string_view text);

// Each invalid byte becomes U+FFFD.
[[nodiscard]] std::string valid_utf8(std::string_view text);

// Without ANSI escape sequences (colour, cursor movement, titles).
[[nodiscard]] std::string strip_escapes(std::string_view text);

// Valid UTF-8 on one line that cannot steer a terminal: escape sequences are dropped, tabs and line ends become
// blanks, and other control and direction characters become U+FFFD.
[[nodiscard]] std::string printable(std::string_view text);

// Terminal columns of printable text; Chinese characters take two, and combining marks none.
[[nodiscard]] std::size_t display_width(std::string_view text);

// At most `bytes` bytes, cut between characters and ending in "..." if anything was cut.
[[nodiscard]] std::string shorten(std::string_view text, std::size_t bytes);

// Followed by blanks up to `columns`.
[[nodiscard]] std::string pad(std::string_view text, std::size_t columns);

}  // namespace faultline
