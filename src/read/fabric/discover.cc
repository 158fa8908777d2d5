#include "read/fabric/discover.h"

#include "base/process/run.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "read/fabric/formats/formats.h"

namespace faultline::fabric {
namespace {

constexpr Duration kTimeLimit = 10 * kMinute;
constexpr std::size_t kOutputLimit = std::size_t{1} << 30;
constexpr std::size_t kMostComplaintBytes = 300;

// The tools live in sbin, which users' PATH often lacks.
std::optional<std::string> find_tool(const std::string& name) {
  std::optional<std::string> path = find_program(name);
  return path ? path : find_program("/usr/sbin/" + name);
}

Result<Dump> run_tool(std::vector<std::string> command, Format format) {
  const std::string name = command.front();
  const std::optional<std::string> path = find_tool(name);
  if (!path) {
    return fail({.where = name,
                 .what = "the program was not found",
                 .hint = "install infiniband-diags, or give a dump that was taken on another machine"});
  }
  command.front() = *path;
  const Result<Output> output =
      run_program({.command = command, .time_limit = kTimeLimit, .output_limit = kOutputLimit});
  if (!output) return fail(output.error());

  // The status says little: ibqueryerrors gives 1 when it finds errors, and can give 0 when it fails.
  MemorySource bytes(output->out);
  Document document{.path = name, .head = output->out, .bytes = &bytes};
  if (recognise(document) != format) {
    const std::string complaint = printable(shorten(trim(output->err), kMostComplaintBytes));
    return fail({.where = name,
                 .what = output->timed_out ? "it did not finish in time" : "it could not query the fabric",
                 .why = complaint.empty() ? fmt::format("it exited with status {}", output->exit.status) : complaint,
                 .hint = "it needs an active InfiniBand port, and access to /dev/infiniband/umad*: usually root"});
  }
  Result<Dump> dump = read_dump(document, format);
  if (dump && (output->timed_out || output->cut)) dump->cut_off = dump->lost_cables = true;
  return dump;
}

}  // namespace

Result<std::vector<Dump>> discover(bool with_counters, std::vector<Skipped>& skipped) {
  Result<Dump> cabling = run_tool({"ibnetdiscover"}, Format::kIbnetdiscover);
  if (!cabling) return fail(cabling.error());
  std::vector<Dump> dumps;
  dumps.push_back(std::move(*cabling));
  if (with_counters) {
    // Never -k or -K, which clear the counters. --skip-sl spares it the wait for a subnet manager.
    Result<Dump> counters = run_tool({"ibqueryerrors", "--skip-sl", "--data"}, Format::kIbqueryerrors);
    if (counters) dumps.push_back(std::move(*counters));
    if (!counters) skipped.push_back({counters.error().where, verbatim(reason(counters.error()))});
  }
  for (Dump& dump : dumps) dump.is_live = true;
  return dumps;
}

}  // namespace faultline::fabric
