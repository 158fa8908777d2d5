#include "live/collect/find/slurm.h"

#include <algorithm>

#include "base/hosts.h"
#include "base/process/run.h"
#include "base/strings.h"
#include "base/unicode.h"

namespace faultline::collect {
namespace {

// The program's output, or as the error's `why` what it said.
Result<std::string> ask_slurm(std::vector<std::string> command) {
  const std::string tool = command.front();
  Result<Output> output = run_program({.command = std::move(command),
                                       .environment = {{"SLURM_TIME_FORMAT", "%s"}, {"LC_ALL", "C"}},
                                       .output_limit = std::size_t{64} << 20U});
  if (!output) return fail({.why = tool + ": " + reason(output.error())});
  if (output->timed_out) return fail({.why = tool + " did not answer"});
  if (!output->succeeded()) return fail({.why = tool + ": " + shorten(trim(before(output->err, "\n")), 200)});
  return std::move(output->out);
}

std::optional<Instant> slurm_instant(std::string_view seconds) {
  const std::optional<std::int64_t> value = to_int64(seconds);
  return value && *value > 0 && *value < kNever / kSecond ? std::optional(*value * kSecond) : std::nullopt;
}

// False for a job that has not started.
bool set_run(SlurmJob& job, std::string_view start, std::string_view end, std::string_view nodes) {
  job.nodes = expand_hosts(nodes).value_or(std::vector<std::string>());
  if (job.nodes.empty() || nodes.starts_with("None") || !slurm_instant(start) || job.state == "PENDING") return false;
  job.window.since = *slurm_instant(start);
  // A running job's end is its time limit. Slurm cuts off the fraction of a second.
  const bool has_ended = !job.is_running() && job.state != "SUSPENDED" && job.state != "CONFIGURING";
  if (has_ended && slurm_instant(end)) job.window.until = *slurm_instant(end) + kSecond;
  if (job.batch_host.empty()) job.batch_host = job.nodes.front();
  return true;
}

std::optional<SlurmJob> job_in_record(std::string_view record) {
  // The first of a key counts: what users write themselves, such as a comment, comes on the first line or late.
  std::map<std::string_view, std::string_view> fields;
  for (std::string_view line : split(record, '\n')) {
    line = trim(line);
    const std::string_view key = before(line, "=");
    if (key == "WorkDir" || key == "StdOut" || key == "StdErr") fields.try_emplace(key, after(line, "="));
    if (key == "JobId") fields.try_emplace("JobName", after(line, " JobName="));
    for (const std::string_view word : split_words(before(line, " JobName="))) {
      fields.try_emplace(before(word, "="), after(word, "="));
    }
  }
  SlurmJob job{.id = std::string(fields["JobId"]),
               .name = std::string(fields["JobName"]),
               .state = std::string(fields["JobState"]),
               .exit_code = std::string(fields["ExitCode"]),
               .uid = to_int(before(after(fields["UserId"], "("), ")")),
               .batch_host = std::string(fields["BatchHost"]),
               .folder = std::string(fields["WorkDir"]),
               .components = std::string(fields["HetJobIdSet"])};
  for (const char* stream : {"StdOut", "StdErr"}) {
    const std::string_view file = fields[stream];
    if (file.starts_with('/') && file != "/dev/null" && std::ranges::count(job.outputs, file) == 0) {
      job.outputs.emplace_back(file);
    }
  }
  if (!set_run(job, fields["StartTime"], fields["EndTime"], fields["NodeList"])) return std::nullopt;
  return job;
}

}  // namespace

std::optional<SlurmJob> parse_scontrol_job(std::string_view text, std::string_view id) {
  // An array's id lists all its tasks.
  std::vector<SlurmJob> jobs;
  for (; !text.empty(); text = after(text, "\n\n")) {
    std::optional<SlurmJob> job = job_in_record(before(text, "\n\n"));
    if (job && job->id == id) return job;
    if (job) jobs.push_back(*std::move(job));
  }
  return jobs.size() == 1 && !to_int64(id) ? std::optional(jobs.front()) : std::nullopt;
}

std::optional<SlurmJob> parse_sacct_job(std::string_view text, std::string_view id) {
  std::optional<SlurmJob> latest;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> cells = split(line, '|');
    if (cells.size() < 8 || (to_int64(id) && cells[0] != id)) continue;
    SlurmJob job{.id = std::string(cells[0]),
                 .state = std::string(before(cells[1], " ")),
                 .exit_code = std::string(cells[5]),
                 .uid = to_int(cells[4]),
                 .folder = std::string(trim(line.substr(cells[7].data() - line.data())))};
    // The accounting does not keep the output's name, so these are sbatch's defaults.
    job.outputs = {fmt::format("{}/slurm-{}.out", job.folder, id)};
    if (set_run(job, cells[2], cells[3], cells[6]) && (!latest || job.window.since >= latest->window.since)) {
      latest = std::move(job);
    }
  }
  return latest;
}

Result<SlurmJob> find_slurm_job(const std::string& id) {
  if (id.empty() || !is_digit(id.front()) || id.find_first_not_of("0123456789_+") != std::string::npos) {
    return fail({.where = "--slurm-job",
                 .what = fmt::format("'{}' is not a job's id", shorten(id, 60)),
                 .hint = "give it as squeue shows it: 4711, or 4711_3 for a task of an array"});
  }
  const Result<std::string> shown = ask_slurm({"scontrol", "show", "job", id});
  if (std::optional<SlurmJob> job = parse_scontrol_job(shown.value_or(""), id)) {
    job->script = ask_slurm({"scontrol", "write", "batch_script", job->id, "-"}).value_or("");
    return *std::move(job);
  }
  const Result<std::string> accounted =
      ask_slurm({"sacct", "--jobs", id, "--allocations", "--duplicates", "--noheader", "--parsable2",
                 "--format=JobIDRaw,State,Start,End,UID,ExitCode,NodeList,WorkDir"});
  if (std::optional<SlurmJob> job = parse_sacct_job(accounted.value_or(""), id)) return *std::move(job);
  return fail(
      {.where = "--slurm-job",
       .what = fmt::format("Slurm knows no run of job {}", id),
       .why = (shown ? "it has not started" : shown.error().why) + (accounted ? "" : "; " + accounted.error().why),
       .hint = "for a job that Slurm has forgotten, give its nodes and start with --hosts and --since"});
}

std::map<std::string, SlurmNodeState> slurm_node_states() {
  const std::string text = ask_slurm({"sinfo", "--all", "--noheader", "--Node", "--format=%N|%T|%P|%E"}).value_or("");
  std::map<std::string, SlurmNodeState> states;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> cells = split(line, '|');
    if (cells.size() < 4) continue;
    SlurmNodeState& node = states[std::string(cells[0])];
    node.state = cells[1];
    node.reason = cells[3] == "none" ? "" : cells[3];
    if (node.partition.empty() || cells[2].ends_with('*')) node.partition = before(cells[2], "*");
  }
  return states;
}

}  // namespace faultline::collect
