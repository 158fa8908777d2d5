#include "live/collect/collector.h"

#include <algorithm>
#include <map>

#include "base/hosts.h"
#include "base/kernel_files.h"
#include "base/output/privacy.h"
#include "base/strings.h"
#include "live/collect/bundle.h"
#include "live/collect/find/finder.h"
#include "live/collect/node_state.h"
#include "live/collect/only_logs.h"
#include "live/collect/other_jobs.h"
#include "live/collect/private_folder.h"
#include "live/collect/stage.h"
#include "live/net/launch.h"
#include "model/collection.h"

namespace faultline::collect {
namespace {

constexpr Duration kLongestTool = 20 * kSecond;
constexpr Duration kTimeToBoot = 15 * kMinute;

Instant boot_time(const std::string& root) {
  const std::string text = read_kernel_file(root + "/proc/stat");
  return to_int64(before(after(text, "\nbtime "), "\n")).value_or(0) * kSecond;
}

// What the verdict rests on, without any name.
std::map<std::string, std::size_t> outline_of(const Digest& digest) {
  std::map<std::string, std::size_t> counts = {{"members", digest.members.size()},
                                               {"waits", digest.waits.size()},
                                               {"accusations", digest.accusations.size()},
                                               {"progress", digest.progress.size()},
                                               {"lives", digest.lives.size()}};
  for (const Event& event : digest.events) {
    if (!event.rule.empty()) counts[event.rule] = 1;
  }
  return counts;
}

void teach_names(Redactor& redactor, const Request& request, const CollectOptions& options, const Digest& plain) {
  redactor.add_local_names(options.root);
  redactor.add_host(options.node);
  for (const std::string& host : options.hosts_to_hide) redactor.add_host(host);
  redactor.add_user(account_of(request.scope.uid).name);
  for (const Accusation& accusation : plain.accusations) {
    for (const Peer& peer : accusation.subjects) redactor.add_host(peer.host);
  }
  for (const Link& link : plain.links) {
    for (const FabricPort* end : {&link.near, &link.far}) {
      redactor.add_host(end->host);
      if (is_host_name(end->description)) redactor.add_host(end->description);
    }
  }
}

void hide_in(std::vector<Skipped>& list, const std::string& node, Redactor& redactor) {
  for (Skipped& one : list) redactor.learn(one.file + "\n" + one.reason.en);
  for (Skipped& one : list) {
    std::string_view path = one.file;
    const std::string start = consume(path, node + "/") ? redactor.host_pseudonym(node) + "/" : "";
    one = {start + redactor.hide(path), {redactor.hide(one.reason.en), redactor.hide(one.reason.zh)}};
  }
}

}  // namespace

std::string own_node_name() {
  return net::process_environment("SLURMD_NODENAME").value_or(std::string(short_host(net::host_name())));
}

Result<Collected> collect_node(const Request& request, const Knowledge& knowledge, const CollectOptions& options) {
  note_private_input();  // the state of the node and of its processes, beside the logs
  const PrivateFolder scratch;
  if (scratch.path().empty()) {
    return fail({.where = "$TMPDIR",
                 .what = "there is no room for a temporary folder",
                 .hint = "set TMPDIR to a folder with 16 MB free"});
  }
  std::vector<Skipped> skipped;
  Stage plain(scratch.path() + "/plain", skipped);
  Found found = find_logs(request, options.node, options.root);
  keep_only_logs(found);
  skipped = std::move(found.skipped);
  const Window window = request.scope.window;
  for (const LogFile& file : found.files) plain.add(file, window);
  if (request.part != Part::kReader) {
    // The kernel's account of a job's end comes a little after it.
    const StateOptions state{.host = options.node,
                             .window = {window.since, window.until + 5 * kSecond},
                             .time_limit = std::min(request.time_limit / 4, kLongestTool),
                             .root = options.root};
    std::vector<Skipped> unanswered;
    for (const StateFile& file : take_node_state(state, unanswered)) {
      plain.add_text(options.node, file.name, file.text, file.is_log ? std::optional(state.window) : std::nullopt);
    }
    for (const Skipped& one : unanswered) skipped.push_back({options.node + "/" + one.file, one.reason});
  }

  Collected collected{.node = options.node, .digest = plain.read(knowledge, options.reading)};
  Digest& digest = collected.digest;

  std::string key_id = "none";
  Stage redacted(scratch.path() + "/redacted", skipped);
  if (options.redaction_secret) {
    Redactor redactor(*options.redaction_secret, knowledge);
    teach_names(redactor, request, options, digest);
    plain.teach(redactor);
    redacted.add_redacted(plain, redactor);
    hide_in(skipped, options.node, redactor);
    const auto outline = outline_of(digest);
    digest = redacted.read(knowledge, options.reading);
    collected.node = redactor.host_pseudonym(options.node);

    key_id = redactor.key_id();
    if (outline_of(digest) != outline) {
      collected.warnings.push_back(
          say("Redaction changed what could be read on {}, so the verdict may differ from that on its plain logs.",
              "脱敏改变了 {} 上可读出的内容，结论可能与未脱敏的日志不同。", collected.node));
      digest.coverage.notes.push_back(collected.warnings.back());
    }
  }
  if (options.bundle_folder) {
    const Result<void> written = write_bundle(fmt::format("{}/{}.tar.gz", *options.bundle_folder, collected.node),
                                              options.redaction_secret ? redacted : plain, collected.node, skipped);
    if (!written) return fail(written.error());
  }
  digest.coverage.skipped.insert(digest.coverage.skipped.end(), skipped.begin(), skipped.end());
  for (const LogFile& file : found.files) collected.files.push_back(file.location);
  if (request.part == Part::kReader) return collected;

  if (request.part == Part::kAlone && request.scope.is_one_job) drop_other_jobs(digest);
  if (std::ranges::count(digest.nodes, collected.node) == 0) digest.nodes.push_back(collected.node);
  found.remarks.emplace_back(collection_key::kHost, collected.node);
  const Instant booted = boot_time(options.root);
  if (request.scope.is_one_job && booted > window.since && booted < window.until + kTimeToBoot) {
    found.remarks.emplace_back(collection_key::kRebooted, format_time(local_time(booted)));
  }
  found.remarks.emplace_back(collection_key::kRedaction, key_id);
  for (auto& [key, value] : found.remarks) {
    digest.attributes.push_back({.quote = {.node = collected.node}, .key = std::move(key), .value = std::move(value)});
  }
  if (request.part == Part::kAlone && std::ranges::all_of(found.files, is_of_system, &LogFile::kind)) {
    collected.warnings.push_back(
        {"No log of a job was found in the usual places. Name its files or folders, or try an earlier --since.",
         "在常见位置没有找到作业日志。请指明日志文件或目录，或使用更早的 --since。"});
  }
  return collected;
}

}  // namespace faultline::collect
