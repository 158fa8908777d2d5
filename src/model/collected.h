// What the collecting itself showed: which nodes gave no answer, how the scheduler says that the job ended, and each
// node's host name.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/collection.h"
#include "model/event.h"

namespace faultline {

struct Collection {
  struct AbsentNode {
    Absence how = Absence::kNotAsked;
    Quote quote;
  };
  struct Failure {
    Attribute state;
    Category category = Category::kUnknown;
    bool of_a_node = false;
  };

  std::map<std::string, AbsentNode> absent;
  std::map<std::string, std::string> host_by_node;
  std::map<std::string, std::string> node_by_alias;  // empty for one that several have
  std::vector<Quote> reboots;
  std::optional<Failure> failure;   // as the scheduler recorded it
  bool any_node_was_empty = false;  // it answered without a line of the job, though others had some
  bool mixes_redactions = false;    // so that names and addresses do not match

  void name_hosts(std::vector<Place>& places) const {
    for (Place& place : places) {
      if (const auto owner = node_by_alias.find(place.address); place.node.empty() && owner != node_by_alias.end())
        place.node = owner->second;
      if (const auto host = host_by_node.find(place.node); host != host_by_node.end()) place.host = host->second;
    }
  }
};

}  // namespace faultline
