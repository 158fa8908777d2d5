// Sorts dumps into snapshots: sets of files that show the fabric at one time.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/fabric/dump.h"

namespace faultline::fabric {

// Indices of dumps, the most trusted format first.
using Snapshot = std::vector<std::size_t>;

// Oldest first. Two files are of different snapshots if their times differ, or if one tool wrote both about the same
// ports. Files without a time are taken to be in order, and join the files of their own folder where they can.
// Lists of addresses belong to no snapshot.
[[nodiscard]] std::vector<Snapshot> sort_into_snapshots(std::span<const Dump> dumps);

// Gives each LLDP file that names no host the one that its path suggests.
void name_hosts_by_path(std::span<Dump> dumps);

}  // namespace faultline::fabric
