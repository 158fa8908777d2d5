// A link between prefill and decode has its ends in two instances, each of which is judged alone. This looks across.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/digest.h"

namespace faultline {

struct LinkEndpoint {
  Place place;
  std::string instance;
};

// Its failures point into its ends, so it is moved and never copied.
struct InstanceLinks {
  struct Failure {
    Quote quote;
    const LinkEndpoint* near = nullptr;
    const LinkEndpoint* far = nullptr;
  };
  std::map<std::string, LinkEndpoint> ends;  // by address
  std::vector<Failure> failures;
};

// From the settled digest, before the jobs' facts are taken out of it.
[[nodiscard]] InstanceLinks find_instance_links(const Digest& digest);

}  // namespace faultline
