// For tests: surveys from text, and cables in a form that reads well in an expectation.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "read/fabric/formats/formats.h"
#include "read/fabric/load.h"
#include "sim/fabric/cluster.h"

namespace faultline::fabric::testing {

using Lines = std::vector<std::string>;
using Files = std::vector<std::pair<std::string, std::string>>;  // path and text

inline Survey survey_of(const Files& files) {
  std::vector<Dump> dumps;
  for (const auto& [path, text] : files) {
    MemorySource bytes(text);
    Document document{.path = path, .head = text, .bytes = &bytes};
    const std::optional<Format> format = recognise(document);
    if (!format) throw std::runtime_error(path + " was not recognised");
    dumps.push_back(read_dump(document, *format).value());
  }
  return join_dumps(std::move(dumps));
}

inline Survey survey_of(const std::string& text) { return survey_of(Files{{"dump", text}}); }

// "gpu1 mlx5_0", "leaf-1-2:7"
inline std::string name_of_port(const Topology& topology, PortId id) {
  const Port& port = topology.port(id);
  if (topology.owner(id).kind != NodeKind::kSwitch) return display_name(topology.owner(id));
  return display_name(topology.owner(id)) + ":" + (port.has_number() ? std::to_string(port.number) : port.label);
}

// "gpu1 mlx5_0 > leaf-1-2:7", sorted.
inline Lines host_cables(const Topology& topology) {
  Lines cables;
  for (const HostLink& link : host_links(topology)) {
    cables.push_back(name_of_port(topology, link.adapter_port) + " > " + name_of_port(topology, link.switch_port));
  }
  std::ranges::sort(cables);
  return cables;
}

}  // namespace faultline::fabric::testing
