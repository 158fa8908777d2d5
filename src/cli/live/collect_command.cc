#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/files.h"
#include "base/hosts.h"
#include "base/unicode.h"
#include "cli/knowledge_option.h"
#include "cli/live/scope_options.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "live/collect/bundle.h"
#include "live/collect/cluster/gather.h"
#include "live/collect/collector.h"
#include "live/collect/find/batch_script.h"
#include "live/collect/find/sharing.h"
#include "live/collect/redactor.h"
#include "live/net/launch.h"
#include "read/bytes/paths.h"
#include "read/digest/digest_file.h"

namespace faultline {
namespace {

void tell_collector(const Text& text, Language language) {
  std::fputs((printable(text.in(language)) + '\n').c_str(), stderr);
}

Result<std::string> redaction_secret(const Arguments& arguments) {
  const auto file = arguments.has("--secret-file") ? arguments.value("--secret-file")
                                                   : net::process_environment("FAULTLINE_SECRET_FILE");
  Result<std::string> secret = net::load_secret(file, net::process_environment("FAULTLINE_SECRET"));
  if (!secret || !secret->empty()) return secret;
  tell_collector({"FAULTLINE_SECRET is not set, so these pseudonyms will match no other node's. For a job of several "
                  "nodes, give all the same secret.",
                  "未设置 FAULTLINE_SECRET，本节点的化名与其他节点对不上。多节点作业请为所有节点设置同一个密钥。"},
                 language_of(arguments));
  return net::random_secret();
}

Result<collect::CollectOptions> collect_options_from(const Arguments& arguments) {
  collect::CollectOptions options{.node = arguments.value("--node").value_or(collect::own_node_name())};
  if (!is_host_name(options.node)) {
    return fail({.where = "--node",
                 .what = fmt::format("'{}' cannot name a node", shorten(options.node, 80)),
                 .hint = "use letters, digits, '-', '_' and '.'"});
  }
  if (arguments.has("--bundle")) options.bundle_folder = arguments.value("--output");
  for (const char* option : {"--hide", "--secret-file"}) {
    if (arguments.has(option) && !arguments.has("--redact"))
      return fail({.where = option, .what = "it needs --redact"});
  }
  if (!arguments.has("--redact")) return options;
  std::vector<std::string> lists = arguments.values("--hide");
  if (const auto nodes = net::process_environment("SLURM_JOB_NODELIST")) lists.push_back(*nodes);
  for (const std::string& list : lists) {
    const Result<std::vector<std::string>> names = expand_hosts(list);
    if (!names) return fail({"--hide", names.error().what, "", names.error().hint});
    options.hosts_to_hide.insert(options.hosts_to_hide.end(), names->begin(), names->end());
  }
  const Result<std::string> secret = redaction_secret(arguments);
  if (!secret) return fail(secret.error());
  options.redaction_secret = *secret;
  return options;
}

Result<int> run_collect(const Arguments& arguments) {
  std::vector<std::string> logs;
  for (const std::string& path : arguments.values("PATH")) {
    if (::access(path.c_str(), F_OK) != 0) return fail_with_errno(path, "cannot read this path");
    logs.push_back(collect::literal_glob(collect::absolute_path(path)));
  }
  Result<ScopedRequest> scoped = request_from(arguments, logs);
  if (!scoped) return fail(scoped.error());
  Result<collect::CollectOptions> options = collect_options_from(arguments);
  if (!options) return fail(options.error());
  if (const std::optional<collect::SlurmJob>& job = scoped->job) {
    for (const std::string& node : job->nodes) scoped->request.aliases[node];
    options->hosts_to_hide.insert(options->hosts_to_hide.end(), job->nodes.begin(), job->nodes.end());
    // The job's output is in one digest only: that of the node which wrote it.
    if (options->node != job->batch_host && std::ranges::count(job->nodes, options->node) > 0) {
      for (const collect::LogPlace& place : collect::places_of_job(*job)) {
        if (place.kind != collect::LogKind::kOutput) continue;
        scoped->request.places.erase(place);
        for (std::string& path : collect::paths_matching(place.pattern)) scoped->request.taken.insert(std::move(path));
      }
    }
  }
  const Result<Knowledge> knowledge = load_knowledge(arguments);
  if (!knowledge) return fail(knowledge.error());
  const std::string folder = *arguments.value("--output");
  if (const Result<void> made = make_folder(folder); !made) return fail(made.error());
  const std::string name = options->redaction_secret
                               ? collect::Redactor(*options->redaction_secret, *knowledge).host_pseudonym(options->node)
                               : options->node;
  const std::string stem = fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
  std::vector<PlannedOutput> outputs = {{stem + ".digest", output::kDigest}};
  if (options->bundle_folder) outputs.push_back({stem + ".tar.gz", collect::kBundle});
  std::vector<std::string> files = arguments.values("PATH");
  std::erase_if(files, is_folder);  // in those, its own digest is passed over
  if (const Result<void> free = check_outputs(outputs, files); !free) return fail(free.error());
  scoped->request.taken.insert(collect::absolute_path(folder) + "/" + options->node + ".digest");

  const Language language = language_of(arguments);
  const Result<collect::Collected> collected = [&] {
    ProgressBar bar(Text{"Reading", "正在读取"}.in(language));
    options->reading.on_progress = [&bar](std::int64_t done, std::int64_t all) { bar.show(done, all); };
    return collect::collect_node(scoped->request, *knowledge, *options);
  }();
  if (!collected) return fail(collected.error());
  if (const Result<void> written = write_output(stem + ".digest", output::kDigest, to_digest_text(collected->digest));
      !written) {
    return fail(written.error());
  }
  for (const Skipped& skipped : collected->digest.coverage.skipped) {
    tell_collector(say("{}: not read: {}", "{}：未读取：{}", skipped.file, skipped.reason), language);
  }
  for (const Text& warning : collected->warnings) tell_collector(warning, language);
  tell_collector(say("{0}: files read: {1}. Wrote {2}.digest{3}. Next: faultline diagnose {4}",
                     "{0}：已读取 {1} 个文件，写入 {2}.digest{3}。下一步：faultline diagnose {4}", options->node,
                     collected->digest.coverage.files_read, stem,
                     options->bundle_folder ? say(" and {}.tar.gz", " 和 {}.tar.gz", stem) : Text{}, folder),
                 language);
  return kExitOk;
}

}  // namespace

Command collect_command() {
  return {
      .name = "collect",
      .summary = "Find this node's logs, take its devices' and ports' state, and write its digest",
      .details =
          "It changes nothing on the node, needs no root, and says what it could not read.\n\n"
          "Examples:\n"
          "  faultline collect -o digests --since 3h\n"
          "  faultline collect -o digests --slurm-job 4711\n"
          "  faultline collect -o for-support --bundle --redact /data/run7/train.log",
      .options = {{.name = "PATH",
                   .value = "PATH",
                   .help = "Logs or folders of them, beside those that are found",
                   .many = true},
                  {.name = "--output",
                   .alias = "-o",
                   .value = "DIR",
                   .help = "Write DIR/NODE.digest, so that nodes can share DIR",
                   .required = true},
                  {.name = "--slurm-job", .value = "ID", .help = "Collect only that job's logs"},
                  since_option(),
                  {.name = "--bundle", .help = "Also pack the raw evidence, as DIR/NODE.tar.gz"},
                  {.name = "--redact",
                   .help = "Replace addresses, host and user names, alike on all nodes that have the same "
                           "FAULTLINE_SECRET, and remove tokens"},
                  {.name = "--hide",
                   .value = "NAMES",
                   .help = "Further names for --redact to replace: gpu[01-64],project-x",
                   .many = true},
                  {.name = "--secret-file", .value = "FILE", .help = "Take the secret from this file, of mode 0600"},
                  {.name = "--node", .value = "NAME", .help = "This node's name; by default Slurm's, or the host's"},
                  {.name = "--timeout",
                   .value = "SECONDS",
                   .help = "A tool such as npu-smi gets a quarter of this, and 20 at most (default 120)"},
                  rules_option(),
                  language_option()},
      .run = run_collect};
}

// With no request it only shows that it exists.
Command answer_command() {
  return {.name = "answer",
          .summary = "A node's part in `diagnose --slurm-job` and `--hosts`",
          .options = {{.name = "REQUEST", .value = "REQUEST"}},
          .run = [](const Arguments& arguments) -> Result<int> {
            const std::optional<std::string> request = arguments.value("REQUEST");
            return print(request ? collect::answer_request(*request) : "").map([] { return kExitOk; });
          },
          .hidden = true};
}

}  // namespace faultline
