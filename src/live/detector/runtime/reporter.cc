#include "live/detector/runtime/reporter.h"

#include <unistd.h>

#include <algorithm>

#include "base/output/output.h"
#include "base/process/child.h"
#include "base/process/helper.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "base/wait.h"

namespace faultline::detector {
namespace {

constexpr Duration kHold = 15 * kMillisecond;
constexpr Duration kTimeToWrite = 2 * kSecond;
constexpr Duration kTimeForCommand = 30 * kSecond;

Event event_now(const net::Launch& launch, const Alert& alert) {
  const Instant now = instant_now();
  return {.time = now,
          .alert = alert,
          .observer = launch.node,
          .job = launch.job,
          .attempt = launch.attempt,
          .size = launch.size,
          .utc_offset = local_utc_offset(now)};
}

Result<void> append_to_events(const std::string& folder, const Event& event) {
  const std::string path = folder + "/events.jsonl";
  const Result<Descriptor> opened = make_folder(folder).and_then([&] { return open_output(path, output::kEvents); });
  if (!opened) return fail(opened.error());
  const Descriptor& file = *opened;
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size == 0 && event.alert.state == State::kStarted) return {};
  // A node that died while writing left half a line.
  char last = '\n';
  const bool is_torn = size > 0 && pread(file.get(), &last, 1, size - 1) == 1 && last != '\n';
  const std::string line = (is_torn ? "\n" : "") + to_json(event).dump() + "\n";
  if (!write_all(file.get(), line)) return fail_with_errno(path, "cannot write the events");
  return {};
}

void run_command(const Launch& launch) {
  Result<Child> child = Child::start(launch);
  if (!child) {
    print_warning(launch.err, child.error());
    return;
  }
  if (!child->wait_until(steady_now() + kTimeForCommand))
    print_warning(launch.err, {.where = "--on-fault", .what = "the command took too long and is killed"});
}

std::string label_value(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

Reporter::Reporter(const RunOptions& options, SharedFile stream) : options_(options), stream_(std::move(stream)) {
  if (!options.fault_commands.empty()) runner_.emplace();
}

void Reporter::begin_run() { append(event_now(options_.launch, {.state = State::kStarted})); }

void Reporter::append(const Event& event) {
  if (options_.out.empty()) return;
  writer_.post([&options = options_, event, stream = stream_, warned = warned_of_files_] {
    const Result<void> written = append_to_events(options.out + "/" + options.launch.node, event);
    if (!written && !warned->exchange(true)) print_warning(stream->get(), written.error());
  });
}

void Reporter::say(const Text& text) {
  flush();
  printer_.post([stream = stream_, line = text.in(options_.language)] {
    print_aside(stream->get(), "faultline: " + line, kDay);
  });
}

void Reporter::warn(const Error& error) {
  printer_.post([stream = stream_, error] { print_warning(stream->get(), error); });
}

void Reporter::run_commands(const Event& event, bool is_leader) {
  std::vector<std::string> ranks;
  for (const int rank : event.alert.ranks) ranks.push_back(std::to_string(rank));
  const Environment facts = {{"FAULTLINE_STATE", std::string(name_of(event.alert.state))},
                             {"FAULTLINE_NODE", event.node},
                             {"FAULTLINE_RANKS", join(ranks, ",")},
                             {"FAULTLINE_OBSERVER", event.observer},
                             {"FAULTLINE_LEADER", is_leader ? "1" : "0"},
                             {"FAULTLINE_SUMMARY", summary_of(event).in(options_.language)},
                             {"FAULTLINE_EVENT", to_json(event).dump()}};
  for (const std::string& command : options_.fault_commands) {
    runner_->post([command, facts, stream = stream_] {
      run_command({.command = {"/bin/sh", "-c", command},
                   .environment = facts,
                   .out = stream->get(),
                   .err = stream->get(),
                   .own_group = true});
    });
  }
}

void Reporter::report(const Alert& alert, const Team& team, Position self, bool is_leader) {
  const auto name = [&](Position host) { return host == kNobody ? std::string() : team.host(host).name; };
  Event event = event_now(options_.launch, alert);
  event.node = name(alert.host);
  event.peer = name(alert.peer);
  event.observer_ranks = team.host(self).ranks;
  ++counts_[static_cast<std::size_t>(alert.state)];
  held_.emplace_back(std::move(event), is_leader);
  deadline_ = std::min(deadline_, steady_now() + kHold);
}

void Reporter::flush() {
  deadline_ = kNever;
  for (const auto& [event, is_leader] : std::exchange(held_, {})) {
    append(event);
    say(summary_of(event));
    if (runner_ && (is_fatal(event.alert.state) || event.alert.state == State::kSlow)) run_commands(event, is_leader);
  }
}

void Reporter::print_to(SharedFile stream) {
  flush();
  stream_ = std::move(stream);
}

void Reporter::publish(const Gauges& gauges) {
  const std::string labels =
      fmt::format(R"(job_id="{}",node="{}")", label_value(options_.launch.job), label_value(options_.launch.node));
  std::string text;
  std::string_view metric;
  const auto declare = [&](std::string_view name, std::string_view help) {
    metric = name;
    text += fmt::format("# HELP faultline_{0} {1}\n# TYPE faultline_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
  };
  const auto add = [&](std::int64_t value, const std::string& more_labels = {}) {
    text += fmt::format("faultline_{}{{{}{}}} {}\n", metric, labels, more_labels, value);
  };
  declare("nodes", "Nodes in the job.");
  add(gauges.nodes);
  declare("live_nodes", "Nodes that are neither lost nor finished.");
  add(gauges.live_nodes);
  declare("failed_ranks", "Ranks of the whole job that have failed.");
  add(gauges.failed_ranks);
  declare("datagrams_total", "Datagrams of this node's monitor.");
  add(gauges.datagrams_sent, R"(,direction="sent")");
  add(gauges.datagrams_received, R"(,direction="received")");
  declare("events_total", "Events that this node has learnt of.");
  for (std::size_t i = 0; i < counts_.size(); ++i) add(counts_[i], fmt::format(R"(,state="{}")", names_of(State{})[i]));
  declare("steps_total", "Steps that this node's ranks have reported.");
  for (const auto& [rank, steps] : gauges.steps)
    add(static_cast<std::int64_t>(steps), fmt::format(R"(,rank="{}")", rank));

  writer_.post([&options = options_, text, stream = stream_, warned = warned_of_files_] {
    const Result<void> written = write_output(options.metrics, output::kDetectorMetrics, text);
    if (!written && !warned->exchange(true)) print_warning(stream->get(), written.error());
  });
}

void Reporter::release(const SharedFile& file) {
  flush();
  printer_.post([file] {});
  writer_.post([file] {});
}

void Reporter::finish() {
  flush();
  writer_.drain(kTimeToWrite);
  printer_.drain(kTimeToWrite);
  if (runner_) runner_->drain(kTimeForCommand + kSecond);
}

}  // namespace faultline::detector
