// What the collecting itself showed: which nodes gave no answer, how the scheduler says that the job ended, and each
// node's host name. A digest keeps these as attributes.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/collection.h"
#include "model/digest.h"

namespace faultline {

class CollectionFacts {
 public:
  // Takes its attributes out of `digest`.
  explicit CollectionFacts(Digest& digest);

  // Names every absent node. One becomes the culprit only if the logs blame nobody who answered, and then with medium
  // confidence at most.
  void revise(Report& report) const;

 private:
  struct AbsentNode {
    Absence how = Absence::kNotAsked;
    Quote quote;
  };

  void list_absent_nodes(Report& report) const;
  void heed_the_scheduler(Verdict& verdict) const;
  void weigh_absent_culprits(Verdict& verdict) const;
  void suspect_absent_nodes(Verdict& verdict) const;
  void place_on_absent_node(Verdict& verdict) const;
  void weigh_reboots(Report& report) const;
  void name_hosts(std::vector<Place>& places) const;

  std::map<std::string, AbsentNode> absent_;
  std::map<std::string, std::string> host_by_node_;
  std::map<std::string, std::string> node_by_alias_;  // empty for one that several have
  bool any_node_was_empty_ = false;                   // it answered without a line of the job, though others had some
  std::set<std::string> redactions_;
  std::optional<Attribute> job_state_;
  std::vector<Quote> reboots_;
};

}  // namespace faultline
