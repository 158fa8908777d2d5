// Sets apart the few processes that hold another value than the rest.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/situation/job.h"

namespace faultline::analysis {

using Holdings = std::map<ProcessId, std::string>;

struct Minority {
  std::vector<ProcessId> holders;  // of any value but the commonest; on a tie, everybody
  std::string odd_value;
  std::string usual_value;
  std::optional<ProcessId> usual_holder;
  bool is_tie = false;
};

// Nothing if all agree.
[[nodiscard]] std::optional<Minority> find_minority(const Holdings& holdings);

}  // namespace faultline::analysis
