// What `explain` and `rules show` print about a rule.
#pragma once

#include <string>

#include "base/json.h"
#include "knowledge/lookup.h"

namespace faultline {

// What it means, what to do, and what it follows from and leads to.
[[nodiscard]] std::string meaning_page(const Knowledge& knowledge, const Entry& entry, Language language);
// How its lines are recognised, and its table's rows.
[[nodiscard]] std::string recognition_page(const Rule& rule, Language language);
// "  name  title", for lists.
[[nodiscard]] std::string entry_line(const Entry& entry, Language language);

[[nodiscard]] Json to_json(const Entry& entry, Language language);

// The error for a query that names nothing, with near matches.
[[nodiscard]] Error unknown_entry(const Knowledge& knowledge, const std::string& query);

}  // namespace faultline
