#include "live/probe/report/watch_report.h"

#include <algorithm>
#include <set>

#include "base/unicode.h"
#include "report/probe/findings.h"

namespace faultline::probe {
namespace {

std::string quoted_label(std::string_view text) {
  std::string out = "\"";
  for (const char c : printable(text)) out.append(c == '"' || c == '\\' ? 1 : 0, '\\').append(1, c);
  return out + '"';
}

void family(std::string& out, const char* name, const char* type, const char* help) {
  out += fmt::format("# HELP faultline_probe_{0} {2}\n# TYPE faultline_probe_{0} {1}\n", name, type, help);
}

void add_port_gauges(std::string& out, const Survey& survey, const Sweep& sweep) {
  struct Gauge {
    Metric metric;
    const char* name;
    double scale;
    const char* help;
  };
  for (const Gauge& gauge :
       {Gauge{Metric::kLatency, "round_trip_seconds", 1e-6, "Median round trip over the port."},
        Gauge{Metric::kJitter, "jitter_seconds", 1e-6, "From that median to the 99th percentile."},
        Gauge{Metric::kLoss, "loss_ratio", 1, "Share of echoes lost on the port's median path."}}) {
    const Measured* measured = sweep.find(gauge.metric);
    if (measured == nullptr) continue;
    family(out, gauge.name, "gauge", gauge.help);
    const std::vector<std::optional<double>> medians = link_medians(survey, *measured);
    for (int index = 0; index < std::ssize(survey.network.ports); ++index) {
      const Port& port = survey.network.ports[index];
      if (const std::optional<double> value = medians[link_out_of(index)]) {
        out += fmt::format("faultline_probe_{}{{node={},interface={}}} {:.6g}\n", gauge.name,
                           quoted_label(survey.network.hosts[port.host]), quoted_label(port.interface),
                           *value * gauge.scale);
      }
    }
  }
}

}  // namespace

Text news_of(const Alarm& alarm) {
  if (alarm.raised) return say("raised: {}", "告警：{}", finding_of(alarm.fault).summary);
  return say("cleared: {} of {}", "恢复：{1} 的{0}", label(alarm.fault.metric), describe(alarm.fault.where));
}

std::vector<Finding> findings_of(const Alarms& alarms) {
  std::vector<Finding> findings;
  for (const auto& [key, alarm] : alarms.all) {
    if (alarm.times_raised == 0) continue;
    Finding finding = finding_of(alarm.fault);
    finding.count = alarm.times_raised;
    finding.began = alarm.began;
    if (!alarm.raised) finding.ended = alarm.ended;
    if (alarm.fault.cause == ProbedCause::kPath) finding.confidence = Confidence::kLow;
    finding.cleared = !alarm.raised && !alarm.is_intermittent();
    if (alarm.is_intermittent()) finding.summary += {" It is intermittent.", "该故障间歇出现。"};
    findings.push_back(std::move(finding));
  }
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) { return finding.ended.has_value(); });
  return findings;
}

std::string to_prometheus(const Alarms& alarms, const Survey& survey, const Sweep& last, const Attendance& attendance) {
  std::string out;
  family(out, "alarm", "gauge", "1 while the place is worse than its peers; 0 once that has cleared.");
  std::string raises;
  for (const auto& [key, alarm] : alarms.all) {
    if (alarm.times_raised == 0) continue;
    const std::string labels =
        fmt::format("{{metric=\"{}\",node={},place={}}}", name_of(alarm.fault.metric),
                    quoted_label(alarm.fault.where[0].node), quoted_label(describe(alarm.fault.where).en));
    out += fmt::format("faultline_probe_alarm{} {}\n", labels, alarm.raised ? 1 : 0);
    raises += fmt::format("faultline_probe_alarm_raises_total{} {}\n", labels, alarm.times_raised);
  }
  family(out, "alarm_raises_total", "counter", "How often that alarm was raised.");
  out += raises;
  add_port_gauges(out, survey, last);

  std::set<std::string> down;
  for (const Dropout& dropout : attendance.dropouts) down.insert(dropout.node);
  family(out, "host_up", "gauge", "1 while the host takes part.");
  for (const std::string& host : survey.network.hosts) {
    out += fmt::format("faultline_probe_host_up{{node={}}} {}\n", quoted_label(host), down.contains(host) ? 0 : 1);
  }
  family(out, "absent_ranks", "gauge", "Ranks that never came.");
  out += fmt::format("faultline_probe_absent_ranks {}\n", attendance.absent_ranks.size());
  family(out, "windows_total", "counter", "Windows measured.");
  out += fmt::format("faultline_probe_windows_total {}\n", alarms.windows);
  family(out, "last_window_timestamp_seconds", "gauge", "When the last window ended.");
  return out + fmt::format("faultline_probe_last_window_timestamp_seconds {}\n", alarms.last_window / kSecond);
}

}  // namespace faultline::probe
