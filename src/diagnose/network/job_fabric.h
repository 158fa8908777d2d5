// The fabric under a job, from the dumps among its logs. It adds to what the logs show, and never changes who is
// blamed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fabric/assessment.h"
#include "model/digest.h"

namespace faultline::fabric {

class JobFabric {
 public:
  // Nothing if the digest has no dump. The dumps' facts are taken out of it, and with them any node that had nothing
  // else, such as an ibdiagnet folder. In their place come the attributes "switch" and "switch.ADAPTER": the leaf of
  // each port of the job's hosts.
  [[nodiscard]] static std::optional<JobFabric> take_from(Digest& digest);

  // Whether the digest held nothing but dumps.
  [[nodiscard]] bool is_alone() const { return is_alone_; }
  [[nodiscard]] Report own_report(Language language) const;

  // Gives each culprit of a network verdict its switch, port and counters, and adds the fabric's faults on the job's
  // hosts as findings.
  void add_to(Report& report, Language language) const;

 private:
  JobFabric() = default;
  [[nodiscard]] const Host* host_of(const Place& place) const;
  [[nodiscard]] const SuspectLink* suspect_at(PortId adapter_port) const;
  [[nodiscard]] std::vector<HostLink> links_of(const Place& culprit, const Verdict& verdict) const;
  [[nodiscard]] std::vector<HostLink> explain(Verdict& verdict) const;
  void add_leaf_attributes(Digest& digest) const;

  Survey survey_;
  Assessment found_;
  bool is_alone_ = false;
  bool has_silent_files_ = false;                    // it is alone, though other files were read
  std::map<std::string, std::size_t> host_of_name_;  // the job's names for its machines, to indices of found_.hosts
  std::map<PortId, std::size_t> suspect_of_port_;
};

}  // namespace faultline::fabric
