// All that analysis knows of the input. Readers fill it; src/read/digest stores and loads it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/event.h"
#include "model/job_facts.h"
#include "model/link.h"
#include "model/report.h"
#include "model/series.h"

namespace faultline {

struct Digest {
  std::vector<std::string> nodes;      // every node that had a file, with or without facts
  std::vector<std::string> rule_sets;  // fingerprints of the rules that the logs were read with
  Coverage coverage;

  std::vector<Member> members;
  std::vector<Wait> waits;
  std::vector<Progress> progress;
  std::vector<Accusation> accusations;
  std::vector<Event> events;
  std::vector<Life> lives;
  std::vector<Attribute> attributes;
  std::vector<Tail> tails;
  std::vector<Series> series;
  std::vector<FabricDump> fabric_dumps;
  std::vector<Link> links;
  std::vector<PortReading> port_readings;
};

// Calls `visit(name, member pointer)` for each list of facts. The name is the one that digest files use.
// Every kind of fact has a `who` and a `quote`.
template <typename Visit>
void for_each_fact_list(Visit&& visit) {
  visit("member", &Digest::members);
  visit("wait", &Digest::waits);
  visit("progress", &Digest::progress);
  visit("accusation", &Digest::accusations);
  visit("event", &Digest::events);
  visit("life", &Digest::lives);
  visit("attribute", &Digest::attributes);
  visit("tail", &Digest::tails);
  visit("series", &Digest::series);
  visit("fabric_dump", &Digest::fabric_dumps);
  visit("link", &Digest::links);
  visit("port_reading", &Digest::port_readings);
}

// Calls `visit(quote)` for every quote of every fact.
template <typename Visit>
void for_each_quote(Digest& digest, Visit&& visit) {
  for_each_fact_list([&](const char* /*name*/, auto list) {
    for (auto& fact : digest.*list) visit(fact.quote);
  });
  for (Event& event : digest.events) {
    if (event.last) visit(*event.last);
  }
  for (Wait& wait : digest.waits) {
    for (Quote& detail : wait.details) visit(detail);
  }
}

// Lets `edit` change the path of every quoted or skipped file. Equal paths must get the same edit.
void edit_paths(Digest& digest, const std::function<void(std::string&)>& edit);

// Moves all of `more` to the end of `digest`.
void append(Digest& digest, Digest&& more);

}  // namespace faultline
