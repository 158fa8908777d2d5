// Dumps as the facts of a digest, and back. A dump that makes the round trip gives the same assessment.
#pragma once

#include <vector>

#include "model/digest.h"
#include "read/fabric/formats/formats.h"

namespace faultline::fabric {

// Like recognise(), for inputs that are mostly logs: a job that printed a dump among its own lines is still a log.
// Lists of addresses are left to the other readers, but for that of `collect`.
[[nodiscard]] bool is_dump_and_no_log(const Document& document);

// The document must be one that is_dump_and_no_log() accepts.
[[nodiscard]] Result<void> read_facts(Document& document, Digest& digest);

struct NodeDump {
  std::string node;  // whose folder the file was in
  Dump dump;
};

[[nodiscard]] std::vector<NodeDump> dumps_in(const Digest& digest);
// The adapters' GUIDs and PCI addresses, which mean something only beside a list of cables.
[[nodiscard]] std::vector<Dump> adapter_lists_in(const Digest& digest);

}  // namespace faultline::fabric
