#include "read/read_inputs.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <set>
#include <thread>
#include <utility>

#include "base/sequences.h"
#include "base/strings.h"
#include "knowledge/secrets/mask.h"
#include "model/read_in_part.h"
#include "read/ascend_fd/cleaned.h"
#include "read/bytes/counted_source.h"
#include "read/bytes/damage.h"
#include "read/bytes/encoding.h"
#include "read/bytes/heading.h"
#include "read/bytes/node_names.h"
#include "read/digest/digest_file.h"
#include "read/digest/mask_digest.h"
#include "read/gathered_facts.h"
#include "read/jobs/dump_ranks.h"
#include "read/jobs/fields.h"
#include "read/jobs/flight_recorder.h"
#include "read/jobs/log_reader.h"
#include "read/jobs/path_hints.h"
#include "read/lines/source_kind.h"
#include "read/readers_in_use.h"

namespace faultline {
namespace {

// More threads than this only contend for the disk, and each holds buffers.
constexpr int kMostThreads = 32;
// One file is read by one thread at a time, which keeps about this many busy searching.
constexpr int kMostThreadsOnFile = 6;

struct Part {
  std::string path;
  bool is_digest = false;  // its facts name their nodes themselves
  bool is_dump = false;
  std::size_t skipped_before = 0;
  Digest digest;
};

struct FileResult {
  std::vector<Part> parts;
  std::vector<Skipped> skipped;
};

// A report that was saved beside its logs quotes them.
bool is_own_report(std::string_view head) {
  const std::string_view second_line = after(head.substr(0, 2000), "\n");
  return contains(head.substr(0, 60), "\"faultline.report/") ||
         contains(head.substr(0, 1000), "<meta name='generator' content='faultline'>") ||
         (second_line.starts_with("Who  ") && contains(head, "\nSure  ")) ||
         (second_line.starts_with("对象  ") && contains(head, "\n把握  "));
}

Text mixed_records_reason() {
  return {
      "the records in it were not used, as they were reformatted or stand among other text; give the file as it was "
      "written",
      "其中的记录未被使用，因为它们被改动过格式，或与其他文字混在一起；请提供原始文件"};
}

class Reader {
 public:
  Reader(const Knowledge& knowledge, const ReadOptions& options, std::int64_t bytes_in_all)
      : index_(knowledge, all_dialects()), options_(options), bytes_in_all_(bytes_in_all) {}

  FileResult read(const InputFile& file, int threads) {
    FileResult result;
    std::int64_t unreported = file.size;  // packed data unpacks to more than its size, which is what the bar counts
    const auto report = [&](std::int64_t bytes) {
      bytes = std::min(bytes, unreported);
      unreported -= bytes;
      if (options_.on_progress) options_.on_progress(bytes_done_ += bytes, bytes_in_all_);
    };
    for_each_document(
        file, [&](Document& document) { read_document(document, threads, report, result); }, result.skipped);
    // A reason may quote what could not be read.
    for (Skipped& one : result.skipped) one.reason = {without_secrets(one.reason.en), without_secrets(one.reason.zh)};
    report(unreported);
    return result;
  }

 private:
  void read_document(Document document, int threads, const std::function<void(std::int64_t)>& report,
                     FileResult& result) const {
    std::int64_t bytes = 0;
    CountedSource counted(*document.bytes, [&](std::int64_t more) {
      bytes += more;
      report(more);
    });
    document.bytes = &counted;
    BelowHeading below(document);
    if (below.exists() && is_claimed(below.document())) {
      // What is more than a remark may tell of the job.
      if (!below.text().empty()) read_heading(document.path, below.text(), result);
      document = below.document();
    }
    Part part{.path = document.path, .is_digest = is_digest(document.head), .skipped_before = result.skipped.size()};
    // CANN's logs come by the thousand, and asking every format about each would cost more than reading them.
    const bool is_log = document.is_text && source_of(document.path, document.head) == Source::kCann;
    const auto format = part.is_digest || is_log
                            ? formats_.end()
                            : std::find_if(formats_.begin(), formats_.end(),
                                           [&](const FileFormat& one) { return one.recognises(document); });
    Result<void> outcome;
    if (part.is_digest) {
      outcome = read_digest(document, part.digest);
    } else if (ascend_fd::is_cleaned_file(document)) {
      outcome = ascend_fd::read_cleaned_file(document, index_, part.digest);
    } else if (format != formats_.end()) {
      outcome = format->read(document, part.digest);
      part.is_dump = format->name == kFlightRecorderDump && !part.digest.lives.empty();
    } else if (is_own_report(document.head)) {
      result.skipped.push_back({document.path, {"a report that faultline wrote", "faultline 生成的报告"}});
      return;
    } else if (document.is_text) {
      const bool is_mixed = holds_known_records(document.head);
      if (is_mixed) result.skipped.push_back({document.path, mixed_records_reason()});
      // Read as a log, a digest's quotes would all seem to be one writer's.
      if (contains(document.head, "\"faultline.digest/")) return;
      DumpSpotter spotter(*document.bytes);
      if (!is_log && !is_mixed) document.bytes = &spotter;
      part.digest = read_log(document, index_, {.threads = threads});
      if (spotter.saw_dump()) result.skipped.push_back({document.path, mixed_records_reason()});
    } else {
      result.skipped.push_back(
          {document.path,
           {"it is not text, nor any format that faultline knows", "不是文本，也不是 faultline 认识的格式"}});
      return;
    }
    // An error of the bytes themselves is listed by for_each_document().
    if (!outcome && !counted.failed()) {
      result.skipped.push_back({document.path, (part.is_digest ? digest_skip_reason : skip_reason)(outcome.error())});
    }
    if (!outcome && is_empty(part.digest)) return;
    if (!part.is_digest) {
      mask_secrets(part.digest);
      part.digest.coverage.files_read = 1;
      part.digest.coverage.bytes_read = bytes;
    } else if (ascend_fd::move_into_folder(part.path, part.digest)) {
      part.is_digest = false;
    }
    result.parts.push_back(std::move(part));
  }

  [[nodiscard]] bool is_claimed(const Document& document) const {
    return is_digest(document.head) || ascend_fd::is_cleaned_file(document) ||
           std::ranges::any_of(formats_, [&](const FileFormat& one) { return one.recognises(document); });
  }

  void read_heading(const std::string& path, std::string_view text, FileResult& result) const {
    MemorySource bytes(text);
    Document heading{.path = path, .head = text, .bytes = &bytes};
    Digest digest = read_log(heading, index_);
    if (!digest.events.empty() || !digest.waits.empty()) {
      result.parts.push_back({.path = path, .skipped_before = result.skipped.size(), .digest = std::move(digest)});
    }
  }

  static bool is_empty(const Digest& digest) {
    bool empty = true;
    for_each_fact_list([&](const char* /*name*/, auto list) { empty &= (digest.*list).empty(); });
    return empty;
  }

  KeywordIndex index_;
  std::vector<FileFormat> formats_ = all_file_formats();
  const ReadOptions& options_;
  std::int64_t bytes_in_all_;
  std::atomic<std::int64_t> bytes_done_ = 0;
};

int usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof(cores), &cores) == 0 ? std::min(CPU_COUNT(&cores), kMostThreads) : 1;
}

// The parts that are digests give their facts to `of_digests`.
std::vector<FileResult> read_files(const std::vector<InputFile>& files, const Knowledge& knowledge,
                                   const ReadOptions& options, GatheredFacts& of_digests) {
  std::int64_t bytes = 0;
  for (const InputFile& file : files) bytes += file.size;
  // Large files first, so that no thread starts one when the others are nearly done; the rest in their order.
  const auto weight = [&](std::size_t file) { return std::max(files[file].size, bytes / 256); };
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return weight(a) > weight(b); });

  Reader reader(knowledge, options, bytes);
  std::vector<FileResult> results(files.size());
  std::atomic<std::size_t> next = 0;
  const int cores = options.threads > 0 ? options.threads : usable_cores();
  // A file gets threads by its share of the bytes. Standard input has no size, and gets them all.
  const auto threads_for = [&](const InputFile& file) {
    const double share = file.location == "-" ? 1 : static_cast<double>(file.size) / static_cast<double>(bytes + 1);
    return std::clamp(static_cast<int>(std::ceil(share * cores)), 1, kMostThreadsOnFile);
  };
  const auto work = [&] {
    for (std::size_t i = next++; i < order.size(); i = next++) {
      const InputFile& file = files[order[i]];
      FileResult& result = results[order[i]] = reader.read(file, threads_for(file));
      Digest facts;
      for (Part& part : result.parts) {
        if (part.is_digest) append(facts, std::exchange(part.digest, {}));
      }
      of_digests.add(order[i], std::move(facts));
    }
  };
  const std::size_t threads = std::min<std::size_t>(cores, files.size());
  {
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < threads; ++i) helpers.emplace_back(work);
    work();
  }
  return results;
}

void settle_dumps(std::vector<FileResult>& results, std::vector<Skipped>& skipped) {
  std::vector<UnrankedDump> dumps;
  for (FileResult& result : results) {
    for (Part& part : result.parts) {
      if (part.is_dump) dumps.push_back({part.path, &part.digest});
    }
  }
  for (Skipped& unused : settle_ranks(dumps)) skipped.push_back(std::move(unused));
  for (FileResult& result : results)
    std::erase_if(result.parts, [](const Part& part) { return part.is_dump && !part.digest.lives[0].who.rank; });
}

// The name of the only path, if that is a folder.
std::string folder_name(std::span<const std::string> paths) {
  std::error_code error;
  if (paths.size() != 1 || !std::filesystem::is_directory(paths[0], error)) return {};
  const std::filesystem::path folder = std::filesystem::absolute(paths[0], error).lexically_normal();
  return to_utf8((folder.has_filename() ? folder : folder.parent_path()).filename().string());
}

void assign_node(Digest& digest, const std::string& node, const std::string& path_prefix) {
  const SharedString shared = node;
  for_each_quote(digest, [&](Quote& quote) {
    if (quote.node.empty()) quote.node = shared;
  });
  if (!path_prefix.empty()) edit_paths(digest, [&](std::string& path) { path.insert(0, path_prefix); });
  if (!node.empty()) digest.nodes.push_back(node);
}

// A rank whose wait was lost would pass for one that hangs or has vanished. `nodes` are those of the parts that are no
// digests. What an archive has lost belongs to the nodes on either side of the gap, and a plog to its process.
void mark_losses(std::vector<FileResult>& results, std::span<const std::string> nodes) {
  std::set<std::string_view> lost_paths;
  std::set<int> lost_pids;
  for (const FileResult& result : results) {
    for (const Skipped& one : result.skipped) {
      if (!is_damage(one.reason)) continue;
      lost_paths.insert(one.file);
      if (const std::optional<int> pid = hints_from(one.file).cann_pid) lost_pids.insert(*pid);
    }
  }
  if (lost_paths.empty()) return;
  for (FileResult& result : results) {
    std::vector<Part*> parts;
    for (Part& part : result.parts) {
      if (!part.is_digest) parts.push_back(&part);
    }
    std::set<std::string_view> nodes_at_gaps;
    for (std::size_t at = 0; at < result.skipped.size(); ++at) {
      if (!is_damage(result.skipped[at].reason)) continue;
      const auto next = std::ranges::upper_bound(parts, at, {}, &Part::skipped_before);
      for (auto side = next - (next == parts.begin() ? 0 : 1); side != parts.end() && side <= next; ++side) {
        if ((*side)->path.starts_with(result.skipped[at].file + "/")) nodes_at_gaps.insert(nodes[side - parts.begin()]);
      }
    }
    for (Part* part : parts) {
      if (lost_paths.contains(part->path) || nodes_at_gaps.contains(nodes.front()) ||
          lost_pids.contains(hints_from(part->path).cann_pid.value_or(-1))) {
        mark_read_in_part(part->digest);
      }
      nodes = nodes.subspan(1);
    }
  }
}

Error nothing_read(std::span<const std::string> paths, const std::vector<Skipped>& skipped) {
  if (skipped.empty()) {
    return {.where = join(paths, ", "),
            .what = "there is no file to read",
            .hint = "give a folder of node folders, one node's folder, or log files, archives or digests"};
  }
  const std::string more = skipped.size() > 1 ? fmt::format(" (and {} more)", skipped.size() - 1) : "";
  return {.where = join(paths, ", "),
          .what = "nothing could be read",
          .why = fmt::format("{}: {}{}", skipped[0].file, skipped[0].reason.en, more)};
}

}  // namespace

Result<Digest> read_inputs(std::span<const std::string> paths, const Knowledge& knowledge, const ReadOptions& options) {
  std::vector<Skipped> skipped;
  const Result<std::vector<InputFile>> files = list_files(paths, skipped);
  if (!files) return fail(files.error());
  GatheredFacts of_digests(files->size());
  std::vector<FileResult> results = read_files(*files, knowledge, options, of_digests);
  settle_dumps(results, skipped);

  std::vector<PathInArgument> documents;
  std::vector<Digest*> of_logs;
  bool any_part = false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    skipped.insert(skipped.end(), results[i].skipped.begin(), results[i].skipped.end());
    any_part |= !results[i].parts.empty();
    for (Part& part : results[i].parts) {
      if (part.is_digest) continue;
      documents.push_back({(*files)[i].argument, part.path});
      of_logs.push_back(&part.digest);
    }
  }
  if (!any_part) return fail(nothing_read(paths, skipped));

  std::vector<std::string> nodes = name_nodes(paths, documents);
  const std::string folder = folder_name(paths);
  std::set<std::string> named(nodes.begin(), nodes.end());
  named.erase("");
  // Paths then read as they would from the job's folder, so that a digest gives the same evidence as its logs.
  std::string path_prefix;
  if (options.node || (options.folder_is_node && !folder.empty() && named.size() < 2)) {
    std::fill(nodes.begin(), nodes.end(), options.node.value_or(folder));
    if (!folder.empty()) path_prefix = options.node.value_or(folder) + "/";
  }

  mark_losses(results, nodes);
  Digest all = std::move(of_digests).take();
  make_room(all, of_logs);
  for (std::size_t i = 0; i < of_logs.size(); ++i) {
    assign_node(*of_logs[i], nodes[i], path_prefix);
    append(all, std::move(*of_logs[i]));
  }
  for (Skipped& one : skipped) all.coverage.skipped.push_back({path_prefix + one.file, std::move(one.reason)});
  if (!documents.empty()) all.rule_sets.push_back(knowledge.fingerprint());
  sort_unique(all.nodes);
  sort_unique(all.rule_sets);
  return all;
}

}  // namespace faultline
