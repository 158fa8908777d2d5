#include "cli/live/cluster_options.h"

#include "base/files.h"
#include "base/hosts.h"
#include "base/output/privacy.h"
#include "cli/input_options.h"
#include "cli/knowledge_option.h"
#include "cli/live/scope_options.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "live/collect/cluster/gather.h"
#include "read/digest/digest_file.h"

namespace faultline {
namespace {

Result<Digest> gather_from_nodes(const Arguments& arguments, const Knowledge& knowledge) {
  std::vector<std::string> logs;
  const std::string here = collect::literal_glob(collect::absolute_path("."));
  for (const std::string& pattern : arguments.values("--logs")) logs.push_back(collect::absolute_path(pattern, here));
  const Result<ScopedRequest> scoped = request_from(arguments, logs);
  if (!scoped) return fail(scoped.error());

  collect::GatherOptions options{.job = scoped->job, .rule_paths = rule_paths(arguments)};
  if (const std::optional<std::string> list = arguments.value("--hosts")) {
    Result<std::vector<std::string>> hosts = expand_hosts(*list);
    if (!hosts) return fail({"--hosts", hosts.error().what, "", hosts.error().hint});
    options.nodes = *std::move(hosts);
  } else {
    options.nodes = options.job->nodes;
  }
  const collect::Via usual = options.job                                      ? collect::Via::kSrun
                             : !find_program("clush") && find_program("pdsh") ? collect::Via::kPdsh
                                                                              : collect::Via::kClush;
  options.via = from_name<collect::Via>(arguments.value("--via").value_or("")).value_or(usual);

  ProgressBar bar(Text{"Collecting", "正在收集"}.in(language_of(arguments)));
  const auto all = std::ssize(options.nodes);
  options.on_progress = [&](std::size_t done) { bar.show(static_cast<std::int64_t>(done), all); };
  note_private_input();
  Result<Digest> digest = collect::gather(scoped->request, knowledge, options);
  if (const std::optional<std::string> file = arguments.value("--save"); file && digest) {
    if (const Result<void> written = write_output(*file, output::kDigest, to_digest_text(*digest)); !written)
      return fail(written.error());
  }
  return digest;
}

}  // namespace

std::vector<Option> with_cluster_options(std::vector<Option> options) {
  for (Option& option : options) option.required = option.required && option.name != "PATH";
  options.insert(
      options.end(),
      {{.name = "--slurm-job", .value = "ID", .help = "Collect from the nodes of this job, running or finished"},
       {.name = "--hosts", .value = "LIST", .help = "Collect from these hosts: gpu[01-64],login1"},
       {.name = "--via",
        .value = "TOOL",
        .help = "What reaches the nodes (default: srun for a job, else clush, else pdsh); slurmd is srun "
                "--no-allocate, for root",
        .choices = {"srun", "slurmd", "clush", "pdsh"}},
       {.name = "--logs",
        .value = "GLOB",
        .help = "More logs to collect on each node; {node} stands for its name",
        .many = true},
       since_option(),
       {.name = "--timeout", .value = "SECONDS", .help = "How long a node may take (default 120)"},
       {.name = "--save", .value = "FILE", .help = "Also keep what was collected, as one digest"}});
  return options;
}

Result<Digest> read_paths_and_nodes(const Arguments& arguments, const Knowledge& knowledge) {
  const bool has_nodes = arguments.has("--slurm-job") || arguments.has("--hosts");
  for (const char* option : {"--via", "--logs", "--since", "--timeout", "--save"}) {
    if (arguments.has(option) && !has_nodes) return fail({.where = option, .what = "it needs --slurm-job or --hosts"});
  }
  if (!has_nodes && !arguments.has("PATH")) {
    return fail({.what = "PATH is required",
                 .hint = "give logs or digests, or collect them with --slurm-job ID or --hosts LIST"});
  }
  Result<Digest> digest = arguments.has("PATH") ? read_named_inputs(arguments, knowledge) : Digest{};
  if (!digest || !has_nodes) return digest;
  Result<Digest> gathered = gather_from_nodes(arguments, knowledge);
  if (gathered) append(*gathered, *std::move(digest));
  return gathered;
}

}  // namespace faultline
