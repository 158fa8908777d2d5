// A link between prefill and decode has its ends in two instances, each of which is judged alone. This looks across.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "knowledge/knowledge.h"
#include "model/digest.h"

namespace faultline {

class InstanceLinks {
 public:
  // From the settled digest, before analysis takes the jobs' facts out of it.
  explicit InstanceLinks(const Digest& digest);
  InstanceLinks(const InstanceLinks&) = delete;
  InstanceLinks& operator=(const InstanceLinks&) = delete;

  // Revises each verdict that points at an address which another instance turns out to hold.
  void revise(Report& report, const Digest& node_facts, const Knowledge& knowledge) const;

 private:
  struct End {
    Place place;
    std::string instance;
  };
  struct Failure {
    Event event;
    const End* near = nullptr;
    const End* far = nullptr;
  };

  [[nodiscard]] std::vector<Place> ends_to_blame(const std::vector<const Failure*>& own) const;
  [[nodiscard]] Verdict blame_network(const std::vector<const Failure*>& own, const Digest& node_facts,
                                      const Knowledge& knowledge) const;

  std::map<std::string, End> ends_;  // by address
  std::vector<Failure> failures_;
};

}  // namespace faultline
