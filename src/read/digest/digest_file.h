// The digest as a file: JSON Lines between a header and an end record. docs/formats.md describes it; the fields of
// each record are in fields.h.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/error.h"
#include "model/digest.h"
#include "read/bytes/document.h"

namespace faultline {

inline constexpr std::string_view kDigestSchemaPrefix = "faultline.digest/";
inline constexpr int kDigestVersion = 1;
inline constexpr std::size_t kMaxDigestLineBytes = std::size_t{16} << 20U;

// Reading it back gives the same digest, provided that its strings are valid UTF-8 without secrets, and its numbers
// within bounds.
[[nodiscard]] std::string to_digest_text(const Digest& digest);

// True for every version, so that a newer digest is refused by name and not scanned as a log.
[[nodiscard]] bool is_digest(std::string_view head);

// Appends to `digest`, coverage included. Digests that were joined with `cat` are all read. Secrets are masked.
// Every sound record is kept, also when the result is an error; of a newer version nothing is read.
[[nodiscard]] Result<void> read_digest(Document& document, Digest& digest);

// An error of read_digest() in both languages, for the list of what was skipped.
[[nodiscard]] Text digest_skip_reason(const Error& error);

}  // namespace faultline
