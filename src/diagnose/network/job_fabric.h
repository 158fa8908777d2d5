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
  // It is alone, though other files were read.
  [[nodiscard]] bool has_silent_files() const { return has_silent_files_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] const Assessment& found() const { return found_; }

  [[nodiscard]] const Host* host_of(const Place& place) const;
  [[nodiscard]] const SuspectLink* suspect_at(PortId adapter_port) const;
  [[nodiscard]] std::vector<HostLink> links_of(const Place& culprit, std::span<const Quote> evidence) const;

 private:
  JobFabric() = default;
  void add_leaf_attributes(Digest& digest) const;

  Survey survey_;
  Assessment found_;
  bool is_alone_ = false;
  bool has_silent_files_ = false;
  std::map<std::string, std::size_t> host_of_name_;  // the job's names for its machines, to indices of found_.hosts
  std::map<PortId, std::size_t> suspect_of_port_;
};

}  // namespace faultline::fabric
