#include "base/output/kinds.h"

#include <re2/re2.h>

#include <string>

#include "base/strings.h"

namespace faultline {
namespace {

constexpr std::string_view kDigestStart = R"({"schema":"faultline.digest/)";

// Several outputs in one file are the user's collection.
bool is_not_repeated(std::string_view content, std::string_view start) { return !contains(content.substr(1), start); }

bool is_one_report(std::string_view content) {
  if (content.starts_with('<')) return is_not_repeated(content, "<!DOCTYPE html>");
  // The part on the input comes last, so any heading after it is the user's.
  return !contains(after(content, "\n\nInput\n"), "\n\n") && !contains(after(content, "\n\n输入\n"), "\n\n");
}

// ascend-fd gives the day on which it was built. We give that of the task.
bool has_date_of_task(std::string_view content) {
  std::string date(before(after(content, R"("Build_Time": ")"), "\""));
  std::erase(date, '-');
  return after(content, R"("Task_id": ")").starts_with(date);
}

}  // namespace

bool OutputKind::recognises(std::string_view content) const {
  return content.empty() || ((pattern.empty() || RE2::FullMatch(content, RE2(pattern, RE2::Latin1))) &&
                             (vouch == nullptr || vouch(content)));
}

namespace output {

const OutputKind kReport{
    .name = "report",
    .pattern =
        R"(\S+  .*\n(?:Who|对象) .*\n(?:Why|原因) .*\n(?:Sure|把握) .*\n(?:Do|处理) .*\n(?:\n\S.*\n(?:  .*\n)+)*)"
        R"(|\{\n  "schema": "faultline\.report/\d+",\n(?:  .*\n)*\}\n)"
        R"(|<!DOCTYPE html>\n(?:<.*\n)+<meta name='generator' content='faultline'>\n(?s:.*)</html>\n)",
    .vouch = is_one_report,
    .evidence = "\n  \"probe\": {"};
// One that was cut short is ours too.
const OutputKind kDigest{.name = "digest",
                         .pattern = R"(\{"schema":"faultline\.digest/.*(?:\n\{"\w+":[{\["].*)*(?:\n(?:\{[\w":]*)?)?)",
                         .vouch =
                             [](std::string_view content) {
                               return is_not_repeated(content, kDigestStart) &&
                                      after(after(content, "\n{\"end\":"), "\n").empty();
                             },
                         .evidence = kDigestStart};
const OutputKind kSavedSweep{"saved sweep", R"(\{"schema":"faultline\.report/.*"probe":\{.*\}\n)"};
// Whoever writes it has parsed all of it.
const OutputKind kProbeHistory{"probe history", R"((?s).*"faultline\.probe-history/.*|(?:\xEF\xBB\xBF)?\s*)"};
const OutputKind kProbeMetrics{"file of a probe's metrics", R"((?:(?:# HELP |# TYPE )?faultline_probe_.*\n)+)"};
const OutputKind kDetectorMetrics{"file of the detector's metrics",
                                  R"(# HELP faultline_nodes .*\n(?:(?:# HELP |# TYPE )?faultline_.*\n)+)"};
// A node that dies may leave half a line, or zeros.
const OutputKind kEvents{"file of events", R"((?s)\{"time":[\d.]+,"state":.*|(?:\{[\w":.,]*|\x00+)(?:[\n{].*)?)"};
const OutputKind kRecording{"recording", R"((?s)\{"schema":"faultline\.recording/.*)"};
// The port is one that the kernel picked, and so no count of slots as in a machine file.
const OutputKind kSeed{"seed file", R"([^\s:]+:\d{4,5}\n)"};
const OutputKind kWorkOrder{"work order", R"((?:\xEF\xBB\xBF)?step,action,host,hca,hca_guid,[\w,]+,to_label\r\n)"
                                          R"((?:\d+,(?:move|swap|rotate)(?:,(?:[^,"\n]*|(?:"[^"]*")+)){11}\r\n)*)"};
const OutputKind kAscendFdResult{
    "result", R"re(\{\n    "(?:Version": .*\n    "Build_Time|super_pod_topo_info)": .*\n(?:    .*\n)*\}\n)re",
    has_date_of_task};
const OutputKind kAnyContent{"file"};

}  // namespace output
}  // namespace faultline
