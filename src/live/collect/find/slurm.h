// What Slurm knows of a job and its nodes, through scontrol, sacct and sinfo.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "live/collect/find/window.h"

namespace faultline::collect {

struct SlurmJob {
  std::string id;  // as its processes have it in SLURM_JOB_ID, also for a task of an array
  std::string name;
  std::string state;
  std::string exit_code;  // "STATUS:SIGNAL"
  std::optional<int> uid;
  Window window;
  std::vector<std::string> nodes;
  std::string batch_host;
  std::string folder;
  std::vector<std::string> outputs;  // may hold Slurm's %j and its like
  std::string script;                // empty if Slurm no longer has it, or will not show it
  std::string components;            // the ids of all parts of a heterogeneous job

  [[nodiscard]] bool is_running() const { return state == "RUNNING"; }
};

// From the controller, or from the accounting once that has forgotten it. Fails on a job that never started.
[[nodiscard]] Result<SlurmJob> find_slurm_job(const std::string& id);

// Both expect times in seconds since 1970, and give nothing if no run of the job is in the text.
[[nodiscard]] std::optional<SlurmJob> parse_scontrol_job(std::string_view text, std::string_view id);
[[nodiscard]] std::optional<SlurmJob> parse_sacct_job(std::string_view text, std::string_view id);

struct SlurmNodeState {
  std::string state;  // as sinfo writes it: "down*"
  std::string reason;
  std::string partition;

  [[nodiscard]] bool is_silent() const { return state.ends_with('*'); }
  [[nodiscard]] bool is_down() const { return is_silent() || state.starts_with("down"); }
};

// By node; empty if sinfo does not answer.
[[nodiscard]] std::map<std::string, SlurmNodeState> slurm_node_states();

}  // namespace faultline::collect
