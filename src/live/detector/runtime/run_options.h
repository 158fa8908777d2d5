// What `faultline run` was asked to do. A node's monitor goes by the options of the rank that started it.
#pragma once

#include <string>
#include <vector>

#include "live/detector/protocol/context.h"
#include "live/net/rendezvous.h"

namespace faultline::detector {

struct RunOptions {
  net::Launch launch;
  Duration patience = net::kDefaultPatience;
  Duration hang_timeout = kDefaultHangTimeout;
  std::string out;      // the folder for NODE/events.jsonl; may be empty
  std::string metrics;  // the file for Prometheus text; may be empty
  std::vector<std::string> fault_commands;
  bool end_on_fault = false;
  Language language = Language::kEnglish;
};

}  // namespace faultline::detector
