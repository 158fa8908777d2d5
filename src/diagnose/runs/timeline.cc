#include "diagnose/runs/timeline.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "diagnose/runs/clock_steps.h"

namespace faultline::analysis {

bool belongs_to_job(const Event& event) { return event.source == Source::kCann || event.source == Source::kService; }

bool belongs_to_job(const Attribute& attribute) {
  for (const std::string_view of_node : {"version.", "state.", "serial.", "super-pod."}) {
    if (attribute.key.starts_with(of_node)) return false;
  }
  return attribute.who.pid || attribute.who.rank || attribute.key.starts_with("job.");
}

namespace {

using Scope = std::pair<std::string_view, std::string_view>;

// The nearest witness counts: a stamp in the same file, then one on the same node, then any.
std::array<Scope, 3> scopes_of(const Quote& quote) { return {{{quote.node, quote.file}, {quote.node, {}}, {}}}; }

void for_each_other_time(Digest& digest, const auto& visit) {
  for (Wait& wait : digest.waits) visit(wait.since, wait.quote);
  for (Member& member : digest.members) visit(member.joined, member.quote);
  for (Accusation& accusation : digest.accusations) visit(accusation.when, accusation.quote);
}

void resolve_years(Digest& digest) {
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
  for_each_other_time(digest, resolve);
}

// A job's lines without a zone are in that of their file's others, so each file keeps the zone of its last stamp.
void follow_zones(Digest& digest) {
  std::map<Scope, const Quote*> latest;
  for_each_job_list([&](auto list) {
    for (const auto& fact : digest.*list) {
      if (!fact.quote.zone || !belongs_to_job(fact)) continue;
      for (const Scope& scope : scopes_of(fact.quote)) {
        const Quote*& known = latest[scope];
        if (known == nullptr || known->line < fact.quote.line) known = &fact.quote;
      }
    }
  });
  if (latest.empty()) return;
  for_each_quote(digest, [&](Quote& quote) {
    for (const Scope& scope : scopes_of(quote)) {
      const auto known = quote.zone && quote.time ? latest.find(scope) : latest.end();
      if (known != latest.end()) return shift_by(quote, *known->second->zone - *quote.zone);
    }
  });
}

}  // namespace

void settle_times(Digest& digest) {
  resolve_years(digest);
  follow_zones(digest);
  undo_clock_steps(digest);
  for_each_other_time(digest, [](std::optional<Time>& time, const Quote& quote) {
    if (time) *time += quote.shift * kMinute;
  });
}

}  // namespace faultline::analysis
