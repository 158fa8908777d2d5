// An inference instance whose link to another failed: either that one failed by itself, or what lies between them did.
#include <algorithm>

#include "diagnose/propose/propose.h"

namespace faultline::analysis {

void propose_instance_links(const Situation& s, const FailedInstances& failed, Hypotheses& out) {
  using Failure = InstanceLinks::Failure;
  const std::vector<Failure>& all = s.backdrop.links.failures;
  std::vector<const Failure*> own;
  for (const Failure& failure : all) {
    if (failure.near->instance.empty() || s.run.job == "job " + failure.near->instance) own.push_back(&failure);
  }
  if (own.empty() || s.claims.empty()) return;

  Hypothesis found{.kind = Kind::kInstanceLink, .category = Category::kNetwork, .doubts = {Doubt::kFarEndUnseen}};
  if (const auto peer = failed.find("job " + own[0]->far->instance); peer != failed.end() && peer->first != s.run.job) {
    found = peer->second;
    found.instance = own[0]->far->instance;
    found.doubts.insert(Doubt::kPlaceInferred);
  } else {
    // The one end that the failed links of all instances share; else both ends of this instance's.
    for (const LinkEndpoint* end : {own[0]->near, own[0]->far}) {
      const auto touches = [&](const Failure& failure) { return failure.near == end || failure.far == end; };
      if (std::ranges::all_of(all, touches)) found.places.push_back(end->place);
    }
    std::set<const LinkEndpoint*> seen;
    for (const Failure* failure : found.places.empty() ? own : std::vector<const Failure*>()) {
      for (const LinkEndpoint* end : {failure->near, failure->far}) {
        if (seen.insert(end).second) found.places.push_back(end->place);
      }
    }
    const auto event = std::ranges::find_if(s.run.facts.events, [&](const Event& one) {
      return one.quote.line == own[0]->quote.line && one.quote.file == own[0]->quote.file;
    });
    if (event != s.run.facts.events.end()) found.event = &*event;
  }
  found.grounds = Grounds::kSuspected;
  found.at = found.not_cleared = {};
  found.line = {};
  for (std::size_t i = 0; i < std::min<std::size_t>(own.size(), 6); ++i) found.rests_on.push_back(&own[i]->quote);
  out.push_back(std::move(found));
}

}  // namespace faultline::analysis
