// What one file says about a fabric.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/fabric/counters.h"
#include "model/fabric/topology.h"

namespace faultline::fabric {

// Where two files of one snapshot disagree, the one that comes first here is believed.
enum class Format : std::uint8_t {
  kDbCsv,
  kNetDump,
  kIbnetdiscover,
  kLst,
  kIblinkinfo,
  kNetDumpExt,
  kLldp,
  kCableCsv,
  kPm,
  kPerfquery,
  kIbqueryerrors,
  kAddresses,
};
constexpr auto names_of(Format) {
  return std::array{"db_csv", "net_dump", "ibnetdiscover", "lst",           "iblinkinfo", "net_dump_ext", "lldp",
                    "cables", "pm",       "perfquery",     "ibqueryerrors", "addresses"};
}

// What was measured on one port. The port is named by a node's or port's GUID, or else by a LID.
struct Reading {
  Guid guid = 0;
  int lid = 0;
  int port = 0;
  bool is_growth = false;  // `counters` covers ibdiagnet's own short pause, not the port's life
  Counters counters;
  ErrorRates rates;
  std::string remark;  // a fault that ibdiagnet itself reported
  Origin origin;       // in Dump::topology
};

// What a host says of one of its adapters. Any part may be missing.
struct AdapterRecord {
  std::string host;
  std::string device;
  Guid guid = 0;
  std::optional<PciAddress> pci;
};

struct Dump {
  std::string file;
  Format format = Format::kDbCsv;
  std::optional<Time> taken;
  bool from_ibdiagnet = false;  // then `taken` is the same in all files of a run
  bool is_live = false;         // taken by this very run, and so newer than any file
  bool cut_off = false;
  bool lost_cables = false;        // the cut may have cost cables, not only what follows them
  std::int64_t damaged_lines = 0;  // lines that began like a record and could not be read
  std::int64_t first_damaged_line = 0;
  std::int64_t ports_checked = 0;  // by ibqueryerrors, which lists only those with errors

  Topology topology;  // an adapter of the host that wrote an LLDP file may have no `host` yet
  std::vector<Reading> readings;
  std::vector<AdapterRecord> adapters;
};

}  // namespace faultline::fabric
