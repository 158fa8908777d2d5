#include "model/read_in_part.h"

#include <map>
#include <utility>

#include "model/attribute_keys.h"

namespace faultline {

void mark_read_in_part(Digest& digest) {
  std::map<std::pair<std::string_view, Who>, Attribute> marks;
  const auto note_writers = [&](const auto&... lists) {
    const auto note = [&](const auto& facts) {
      for (const auto& fact : facts) {
        Attribute& mark = marks[{fact.quote.file, fact.who}];
        if (fact.quote.line < mark.quote.line) continue;
        mark = {.who = fact.who, .quote = fact.quote, .key = attribute::kReadInPart};
      }
    };
    (note(lists), ...);
  };
  note_writers(digest.members, digest.waits, digest.progress, digest.accusations, digest.events, digest.lives);
  for (auto& [writer, mark] : marks) digest.attributes.push_back(std::move(mark));
}

}  // namespace faultline
