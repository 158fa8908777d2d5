// The JSON files that ascend-fd's `parse` leaves in a node's folder. They hold log lines, which are read as the logs
// that they came from, and so must not be scanned as logs themselves. Its other files are plain logs and tables.
#pragma once

#include <string_view>

#include "model/digest.h"
#include "read/bytes/document.h"
#include "read/jobs/keyword_index.h"

namespace faultline::ascend_fd {

// Raised for an event of ascend-fd in whose line no rule finds anything; it captures the event's code.
inline constexpr std::string_view kForeignEventRule = "ascend-fd.event";
// Attributes with such a key say nothing about the job. settle_cleaned() removes them.
inline constexpr std::string_view kAttributePrefix = "ascend-fd.";
// What our own `parse` writes into a node's folder.
inline constexpr std::string_view kParsedDigest = "faultline-parsed.digest";

// Also true for the reports of `diag`, which quote error lines; reading one gives only an error that says so.
[[nodiscard]] bool is_cleaned_file(const Document& document);

// Lines are quoted as from "ascend-kg-parser.json/messages", without a number. Safe from many threads.
[[nodiscard]] Result<void> read_cleaned_file(Document& document, const KeywordIndex& index, Digest& digest);

// ascend-fd keeps a line in up to four files. This leaves the best copy, and notes what such input lacks.
void settle_cleaned(Digest& digest);

// A node is named after the folder that `diag` finds it in, not after the one that `parse` wrote to. If `path` is of a
// parsed digest, this takes its node's name away and puts its files below that folder, and answers true.
bool move_into_folder(std::string_view path, Digest& digest);

}  // namespace faultline::ascend_fd
