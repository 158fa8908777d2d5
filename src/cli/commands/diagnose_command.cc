#include <cstdio>

#include "base/unicode.h"
#include "cli/input_options.h"
#include "cli/knowledge_option.h"
#include "cli/live/cluster_options.h"
#include "cli/output.h"
#include "diagnose/diagnose.h"
#include "report/exclude_list.h"
#include "report/wording/wording.h"

namespace faultline {
namespace {

Result<int> print_exclude_list(const Report& report, const Arguments& arguments) {
  const ExcludeList list = exclude_list(report);
  for (const Text& warning : list.warnings) {
    std::fputs((printable(warning.in(language_of(arguments))) + '\n').c_str(), stderr);
  }
  if (const Result<void> printed = print(list.hosts.empty() ? "" : list.hosts + '\n'); !printed)
    return fail(printed.error());
  if (arguments.value("--output").value_or("-") != "-") return deliver(report, arguments);
  return exit_status(report, arguments);
}

Result<int> run_diagnose(const Arguments& arguments) {
  const Result<void> free =
      check_output_options(arguments, {{"--output", output::kReport}, {"--save", output::kDigest}});
  if (!free) return fail(free.error());
  Choice choice{.job = arguments.value("--job")};
  if (arguments.has("--attempt")) {
    const Result<std::int64_t> attempt = arguments.integer("--attempt", 0, 0, 1'000'000);
    if (!attempt) return fail(attempt.error());
    choice.attempt = static_cast<int>(*attempt);
  }
  const Result<Knowledge> knowledge = load_knowledge(arguments);
  if (!knowledge) return fail(knowledge.error());
  Result<Digest> digest = read_paths_and_nodes(arguments, *knowledge);
  if (!digest) return fail(digest.error());
  const Result<Diagnosis> diagnosis = diagnose(*std::move(digest), *knowledge, choice);
  if (!diagnosis) return fail(diagnosis.error());
  const Report report = report_of(*diagnosis, language_of(arguments));
  return arguments.has("--exclude-list") ? print_exclude_list(report, arguments) : deliver(report, arguments);
}

}  // namespace

Command diagnose_command() {
  return {.name = "diagnose",
          .summary = "Name the rank, node or link that broke or slowed a job, from its logs",
          .details =
              "Examples:\n"
              "  faultline diagnose job-logs/        a folder with one folder a node\n"
              "  faultline diagnose slurm-123.out\n"
              "  faultline diagnose --slurm-job 4711\n"
              "  faultline diagnose --hosts 'gpu[01-16]' --since 3h --logs '/data/run7/*.log'\n"
              "  faultline diagnose *.digest -o report.json",
          .options = with_report_options(with_cluster_options(with_input_options(
              {{.name = "--job",
                .value = "NAME",
                .help = "Judge this job, by its name or one of its files, and not the worst"},
               {.name = "--attempt", .value = "N", .help = "Judge this attempt, counted from 0, and not the last"},
               {.name = "--exclude-list", .help = "Print only the nodes to drain, as a Slurm host list"}}))),
          .run = run_diagnose};
}

}  // namespace faultline
