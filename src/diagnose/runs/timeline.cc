#include "diagnose/runs/timeline.h"

#include <array>
#include <map>

namespace faultline::analysis {

bool belongs_to_job(const Event& event) { return event.source == Source::kCann || event.source == Source::kService; }

bool belongs_to_job(const Attribute& attribute) {
  for (const std::string_view of_node : {"version.", "state.", "serial.", "super-pod."}) {
    if (attribute.key.starts_with(of_node)) return false;
  }
  return attribute.who.pid || attribute.who.rank || attribute.key.starts_with("job.");
}

void resolve_years(Digest& digest) {
  // The nearest witness counts: a stamp in the same file, then one on the same node, then any.
  using Scope = std::pair<std::string_view, std::string_view>;
  const auto scopes_of = [](const Quote& quote) {
    return std::array<Scope, 3>{{{quote.node, quote.file}, {quote.node, {}}, {}}};
  };
  bool any_without_year = false;
  for_each_quote(digest, [&](const Quote& quote) { any_without_year |= quote.time && !has_year(*quote.time); });
  if (!any_without_year) return;

  std::map<Scope, Time> latest;
  std::array recent = {latest.end(), latest.end(), latest.end()};
  const auto learn = [&](const Quote& quote) {
    if (!quote.time || !has_year(*quote.time)) return;
    const std::array<Scope, 3> scopes = scopes_of(quote);
    for (std::size_t i = 0; i < scopes.size(); ++i) {
      // Quotes come file by file, so the last one's entries mostly serve again.
      if (recent[i] == latest.end() || recent[i]->first != scopes[i])
        recent[i] = latest.try_emplace(scopes[i], *quote.time).first;
      recent[i]->second = std::max(recent[i]->second, *quote.time);
    }
  };
  for (const Life& life : digest.lives) learn(life.quote);
  for (const Event& event : digest.events) {
    if (belongs_to_job(event)) learn(event.quote);
  }
  if (latest.empty()) for_each_quote(digest, learn);
  const auto resolve = [&](std::optional<Time>& time, const Quote& quote) {
    for (const Scope& scope : scopes_of(quote)) {
      if (!time || has_year(*time)) return;
      if (const auto known = latest.find(scope); known != latest.end()) time = in_year_near(*time, known->second);
    }
  };
  for_each_quote(digest, [&](Quote& quote) { resolve(quote.time, quote); });
  for (Wait& wait : digest.waits) resolve(wait.since, wait.quote);
  for (Member& member : digest.members) resolve(member.joined, member.quote);
}

}  // namespace faultline::analysis
