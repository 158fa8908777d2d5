// Before measuring: learn as much of the network as can be learnt, and plan the rounds.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/text.h"
#include "live/probe/network.h"
#include "live/probe/prober.h"

namespace faultline::probe {

// Where a host's adapter is plugged in, as a fabric dump has it.
struct Attachment {
  std::string host;
  std::string adapter;
  std::string switch_name;
  std::string switch_port;
};

struct Plan {
  Routes routes;
  std::vector<Round> rounds;
};

struct Survey {
  Network network;
  Plan streams;
  Plan echoes;
  std::vector<Text> limits;  // what the probes will not be able to see, for the report

  [[nodiscard]] const Plan& plan(Traffic traffic) const { return traffic == Traffic::kStream ? streams : echoes; }
};

struct SurveyOptions {
  bool streams = true;
  bool echoes = true;
  bool trace = true;
  std::vector<Attachment> attachments;
};

// Traced paths are preferred, since they tell the links between switches apart; attachments then only lend names.
[[nodiscard]] Survey survey(Network network, Prober& prober, const SurveyOptions& options);

}  // namespace faultline::probe
