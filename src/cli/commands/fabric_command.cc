#include <algorithm>
#include <cstdio>

#include "base/strings.h"
#include "base/unicode.h"
#include "cli/output.h"
#include "fabric/ibdiagnet/rail_validation.h"
#include "fabric/report/fabric_report.h"
#include "read/fabric/discover.h"
#include "read/fabric/load.h"

namespace faultline {
namespace {

constexpr const char* kIbdiagnetFolder = "/var/tmp/ibdiagnet2";

Result<fabric::Survey> survey_of(const Arguments& arguments, bool with_counters) {
  std::vector<std::string> paths = arguments.values("--load_from_file");
  for (std::string& path : arguments.values("PATH")) paths.push_back(std::move(path));
  if (!arguments.has("--discover")) {
    if (!paths.empty()) return fabric::load_survey(paths);
    return fail({.what = "no dump was given",
                 .hint = "give an ibdiagnet folder or the output of ibnetdiscover, or use --discover on a machine "
                         "that is on the fabric"});
  }
  std::vector<Skipped> skipped;
  Result<std::vector<fabric::Dump>> live = fabric::discover(with_counters, skipped);
  if (!live) return fail(live.error());
  Result<fabric::Survey> survey = fabric::load_survey(paths, std::move(*live));
  if (survey) survey->coverage.skipped.insert(survey->coverage.skipped.end(), skipped.begin(), skipped.end());
  return survey;
}

void warn(const std::string& text) { std::fputs(("faultline: warning: " + printable(text) + "\n").c_str(), stderr); }

Result<int> run_ibdiagnet_mode(const Arguments& arguments) {
  for (const char* option : {"--hosts", "--work-order", "--format"}) {
    if (!arguments.has(option)) continue;
    return fail({.where = option,
                 .what = "it does not go with --rail_validation, which prints what ibdiagnet prints",
                 .hint = "leave out --rail_validation for the report and the work order"});
  }
  const std::string folder = arguments.value("--output").value_or(kIbdiagnetFolder);
  // Only a planted link on the way can stop it: whatever is in the folder is set aside.
  const Result<void> free = check_outputs({{folder + "/.", output::kAnyContent}}, {}, /*may_fail=*/true);
  if (!free) return fail(free.error());
  const Result<fabric::HostFilter> filter = fabric::parse_validation_options(arguments.values("--rail_validation_opt"));
  if (!filter) return fail(filter.error());
  const Result<fabric::Survey> survey = survey_of(arguments, false);
  if (!survey) return fail(survey.error());
  const Result<fabric::RailValidation> validation = fabric::validate_rails(*survey, *filter);
  if (!validation) return fail(validation.error());

  for (const Skipped& skipped : survey->coverage.skipped) {
    // Every ibdiagnet folder has files of other kinds.
    const bool is_expected =
        skipped.reason == fabric::not_a_dump() && base_name(skipped.file).starts_with("ibdiagnet2.");
    if (!is_expected) warn(skipped.file + ": " + skipped.reason.en);
  }
  for (const std::string& caveat : validation->caveats) warn(caveat);
  const Result<void> done =
      print(validation->console).and_then([&] { return fabric::write_validation(*validation, folder); });
  if (!done) return fail(done.error());
  return arguments.has("--exit-code") && !validation->rails_file.empty() ? kExitFault : kExitOk;
}

Result<int> run_own_mode(const Arguments& arguments) {
  if (arguments.has("--rail_validation_opt")) {
    return fail({.where = "--rail_validation_opt",
                 .what = "it needs --rail_validation",
                 .hint = "to choose hosts in the report, use --hosts REGEX"});
  }
  const Result<void> free =
      check_output_options(arguments, {{"--output", output::kReport}, {"--work-order", output::kWorkOrder}});
  if (!free) return fail(free.error());
  const std::optional<std::string> pattern = arguments.value("--hosts");
  const Result<fabric::HostFilter> filter =
      pattern ? fabric::filter_matching(*pattern, "--hosts") : fabric::HostFilter{};
  if (!filter) return fail(filter.error());
  const Result<fabric::Survey> survey = survey_of(arguments, true);
  if (!survey) return fail(survey.error());
  const auto is_chosen = [&](const fabric::Node& node) { return !node.host.empty() && (*filter)(node.host); };
  if (pattern && std::ranges::none_of(survey->topology.nodes(), is_chosen)) {
    return fail({.where = "--hosts", .what = fmt::format("no host's name matches '{}'", *pattern)});
  }

  const fabric::Assessment found = fabric::assess(*survey, *filter);
  if (const std::optional<std::string> file = arguments.value("--work-order")) {
    const Result<void> written =
        write_output(*file, output::kWorkOrder, fabric::work_order_csv(survey->topology, found.order));
    if (!written) return fail(written.error());
  }
  const Report report = fabric::make_report(*survey, found, language_of(arguments));
  return deliver(report, arguments, !report.findings.empty());
}

}  // namespace

Command fabric_command() {
  return {
      .name = "fabric",
      .summary = "Check rail cabling and link health, and name the cables to move",
      .details =
          "Examples:\n"
          "  faultline fabric /var/tmp/ibdiagnet2\n"
          "  faultline fabric --discover --work-order moves.csv\n"
          "  faultline fabric monday/ tuesday/        growth of counters, and changed cabling\n"
          "  faultline fabric lldp/*.json             RoCE: a file from each host\n"
          "  faultline fabric -f ibdiagnet2.db_csv --rail_validation -o DIR\n"
          "With --rail_validation, -o names the folder for ibdiagnet2.rails and ibdiagnet2.log.",
      .options = with_report_options({
          {.name = "PATH", .value = "PATH", .help = "Dumps, folders or archives; - is standard input", .many = true},
          {.name = "--load_from_file",
           .alias = "-f",
           .value = "FILE",
           .help = "A dump, as ibdiagnet takes it",
           .many = true},
          {.name = "--discover", .help = "Run this machine's ibnetdiscover and ibqueryerrors; resets no counter"},
          {.name = "--hosts", .value = "REGEX", .help = "Report only on hosts whose names match"},
          {.name = "--work-order", .value = "FILE", .help = "Also write the moves to FILE as CSV"},
          {.name = "--rail_validation", .help = "Apply ibdiagnet's same-PCIe-address rule, and print as it does"},
          {.name = "--rail_validation_opt",
           .value = "regex='...'",
           .help = "Count only adapters whose node descriptions match",
           .many = true},
      }),
      .run = [](const Arguments& arguments) {
        return arguments.has("--rail_validation") ? run_ibdiagnet_mode(arguments) : run_own_mode(arguments);
      }};
}

}  // namespace faultline
