#include "cli/ascend_fd/command.h"

#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "ascend_fd/diag_report.h"
#include "ascend_fd/job_folders.h"
#include "ascend_fd/node_logs.h"
#include "ascend_fd/site_rules.h"
#include "base/strings.h"
#include "cli/knowledge_option.h"
#include "cli/output.h"
#include "read/ascend_fd/cleaned.h"
#include "read/bytes/encoding.h"
#include "read/bytes/paths.h"
#include "read/digest/digest_file.h"
#include "report/text_report.h"

namespace faultline {
namespace ascend_fd {
namespace {

constexpr const char* kInputPath = "--input_path";
constexpr const char* kOutputPath = "--output_path";
constexpr const char* kPerformance = "--performance";

struct SiteRules {
  Site site;
  Knowledge knowledge;
};

Result<SiteRules> load_site_rules(const Arguments& arguments, Remarks& remarks) {
  return load_site(home_in(arguments)).and_then([&](const Site& site) {
    return site_knowledge(site, rule_paths(arguments), remarks).map([&](Knowledge knowledge) {
      return SiteRules{site, std::move(knowledge)};
    });
  });
}

// Between the two lines that scripts wait for.
Result<void> as_job(std::string_view name, const std::function<Result<void>(const std::string& task_id)>& work) {
  const std::string id = new_task_id();
  return print(fmt::format("The {} job starts. Please wait. Job id: [{}], run log file is [none].\n", name, id))
      .and_then([&] { return work(id); })
      .and_then([&] { return print(fmt::format("The {} job is complete.\n", name)); });
}

Result<NodeLogs> node_logs_in(const Arguments& arguments, std::string node) {
  NodeLogs logs{.node = std::move(node), .input = arguments.value(kInputPath).value_or("")};
  for (const LogFlag& flag : log_flags()) {
    for (const std::string& path : arguments.values(flag.name)) logs.flagged.emplace_back(&flag, path);
  }
  if (logs.input.empty() && logs.flagged.empty())
    return fail({.what = "no input was given", .hint = "give --input_path, or a flag such as --process_log"});
  return logs;
}

Result<void> parse_node(const Arguments& arguments, Remarks& remarks) {
  const std::string folder = *arguments.value(kOutputPath);
  if (std::error_code error; std::filesystem::exists(folder, error) && !std::filesystem::is_empty(folder, error))
    return fail(
        {.where = folder, .what = "this is not an empty folder", .why = "what it holds would pass for this job's"});
  const std::string name = to_utf8(base_name(shown_path(real_path(folder))));
  const Result<NodeLogs> logs = node_logs_in(arguments, name);
  if (!logs) return fail(logs.error());
  const Result<SiteRules> rules = load_site_rules(arguments, remarks);
  if (!rules) return fail(rules.error());
  return as_job("parse", [&](const std::string& /*task_id*/) -> Result<void> {
    Result<Digest> digest = read_node_logs(*logs, rules->knowledge, remarks);
    if (!digest) return fail(digest.error());
    attach_entities(rules->site, rules->knowledge, *digest);
    for (const Skipped& one : digest->coverage.skipped)
      remarks.warnings.push_back(
          say("{}: not read: {}", "{}：未读取：{}", one.file, one.reason).in(language_in(arguments)));
    return make_folder(folder).and_then([&] {
      return write_output(fmt::format("{}/{}", folder, kParsedDigest), output::kDigest, to_digest_text(*digest));
    });
  });
}

PlannedOutput result_file(const Arguments& arguments, std::string_view name = "diag_report.json") {
  return {fmt::format("{}/fault_diag_result/{}", *arguments.value(kOutputPath), name), output::kAscendFdResult};
}

Result<void> deliver_diagnosis(const Diagnosis& diagnosis, const Arguments& arguments) {
  // Only now are all the names known.
  std::vector<PlannedOutput> files;
  for (const auto& [name, content] : diagnosis.files) files.push_back(result_file(arguments, name));
  Result<void> done = make_folder(result_file(arguments, "").path).and_then([&] { return check_outputs(files); });
  for (std::size_t i = 0; done && i < files.size(); ++i)
    done = write_output(files[i].path, files[i].kind, diagnosis.files[i].second.dump(4) + '\n');
  if (!done) return done;
  return print(to_text(diagnosis.report, {.language = language_in(arguments), .colour = wants_colour(STDOUT_FILENO)}));
}

Result<void> diag_job(const Arguments& arguments, Remarks& remarks) {
  const std::string parent = *arguments.value(kInputPath);
  if (!is_folder(parent)) return fail({.where = parent, .what = "there is no such folder"});
  const bool is_super_pod = arguments.value("--scene") == "super_pod";
  if (is_super_pod && !has_super_pod_layout(parent))
    return fail({.where = parent, .what = "it has none of the folders host, bmc and lcne, which super_pod needs"});
  if (Result<void> free = check_outputs({result_file(arguments)}, {}, /*may_fail=*/true); !free) return free;
  Result<SiteRules> rules = load_site_rules(arguments, remarks);
  if (!rules) return fail(rules.error());
  return as_job("diag", [&](const std::string& task_id) -> Result<void> {
    Result<JobFolders> job = read_job_folders(parent, rules->knowledge);
    if (!job) return fail(job.error());
    if (adopt_entities(job->digest, rules->site)) {
      Result<Knowledge> wider = site_knowledge(rules->site, rule_paths(arguments), remarks);
      if (!wider) return fail(wider.error());
      rules->knowledge = *std::move(wider);
    }
    Result<Diagnosis> diagnosis =
        diag(std::move(job->digest), rules->knowledge, rules->site.entities,
             {.language = language_in(arguments), .performance = arguments.has(kPerformance), .task_id = task_id});
    if (!diagnosis) return fail(diagnosis.error());
    if (is_super_pod) diagnosis->files.emplace_back("topo_info.json", topology_of(job->hosts, diagnosis->report));
    return deliver_diagnosis(*diagnosis, arguments);
  });
}

Result<void> diag_node(const Arguments& arguments, Remarks& remarks) {
  if (Result<void> free = check_outputs({result_file(arguments)}, {}, /*may_fail=*/true); !free) return free;
  const Result<NodeLogs> logs = node_logs_in(arguments, "worker-local");
  if (!logs) return fail(logs.error());
  const Result<SiteRules> rules = load_site_rules(arguments, remarks);
  if (!rules) return fail(rules.error());
  return as_job("single-diag", [&](const std::string& task_id) -> Result<void> {
    Result<Digest> digest = read_node_logs(*logs, rules->knowledge, remarks);
    if (!digest) return fail(digest.error());
    return diag(*std::move(digest), rules->knowledge, rules->site.entities,
                {.language = language_in(arguments), .root_cluster = false, .task_id = task_id})
        .and_then([&](const Diagnosis& diagnosis) { return deliver_diagnosis(diagnosis, arguments); });
  });
}

Result<void> show_version(const Arguments& /*arguments*/, Remarks& /*remarks*/) {
  std::fputs("This is faultline, with ascend-fd's command line.\n", stderr);
  return print(fmt::format("ascend-fd v{}\n", kVersion));
}

Option performance_option(std::string help) { return {.name = kPerformance, .alias = "-p", .help = std::move(help)}; }

std::vector<Option> job_options(Option input, std::string output, const std::vector<Option>& own) {
  input.name = kInputPath;
  input.alias = "-i";
  input.value = "DIR";
  std::vector<Option> options = {
      std::move(input),
      {.name = kOutputPath, .alias = "-o", .value = "DIR", .help = std::move(output), .required = true}};
  options.insert(options.end(), own.begin(), own.end());
  options.push_back({.name = "--lang",
                     .value = "LANG",
                     .help = "Language, and the ending of the report's keys; by default zh",
                     .choices = {"en", "zh"}});
  return options;
}

std::vector<Option> node_options(std::string output, bool of_single_diag) {
  std::vector<Option> own;
  if (!of_single_diag) own.push_back(performance_option("Has no effect: metrics are always read"));
  for (const LogFlag& flag : log_flags()) {
    const bool many = flag.name == kTrainLogFlag;
    if (flag.in_single_diag || !of_single_diag)
      own.push_back({.name = std::string(flag.name),
                     .value = many ? "PATH" : "DIR",
                     .help = std::string(flag.help),
                     .many = many});
  }
  return job_options({.help = "One node's logs"}, std::move(output), own);
}

}  // namespace
}  // namespace ascend_fd

Command ascend_fd_command() {
  using namespace ascend_fd;
  const std::string result = "The folder in which to make fault_diag_result/diag_report.json";
  std::vector<Command> commands = {
      {.name = "parse",
       .summary = "Reduce one node's logs to a folder that `diag` can read",
       .options = node_options("An empty folder for the result", false),
       .run = reporting(parse_node)},
      {.name = "diag",
       .summary = "Name the device that broke a job, from the parsed folders of its nodes",
       .options = job_options({.help = "A folder with one folder a node", .required = true}, result,
                              {performance_option("Add the sections Node_Anomaly and Net_Congestion"),
                               {.name = "--scene",
                                .alias = "-s",
                                .value = "SCENE",
                                .help = "super_pod takes DIR/{host,bmc,lcne}/NAME, and also writes topo_info.json",
                                .choices = {"host", "super_pod"}}}),
       .run = reporting(diag_job)},
      {.name = "single-diag",
       .summary = "List the faults in one node's logs",
       .options = node_options(result, true),
       .run = reporting(diag_node)}};
  for (Command& command : settings_commands()) commands.push_back(std::move(command));
  commands.push_back({.name = "version",
                      .summary = "Print the release of ascend-fd that this stands in for",
                      .run = reporting(show_version)});
  return {.name = "ascend-fd",
          .summary = "ascend-fd's command line, for existing scripts; a link named ascend-fd does the same",
          .details =
              "Example:\n"
              "  faultline ascend-fd parse -i logs/worker-0 -o parsed/worker-0\n"
              "  faultline ascend-fd diag -i parsed -o result",
          .subcommands = std::move(commands)};
}

}  // namespace faultline
