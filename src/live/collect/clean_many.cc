#include "live/collect/clean_many.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "base/kernel_files.h"
#include "base/output/output.h"
#include "base/output/privacy.h"
#include "base/strings.h"
#include "live/collect/find/places.h"
#include "live/net/wire.h"
#include "model/collection.h"
#include "read/bytes/encoding.h"
#include "read/bytes/folder_names.h"
#include "read/bytes/paths.h"
#include "read/digest/digest_file.h"

namespace faultline::collect {
namespace {

// What becomes one digest.
struct Share {
  std::vector<std::string> paths;
  std::string parent;  // the folder that they are in, as typed
  std::string shown;   // that folder, as the report gives it: empty, or ending in '/'
  std::string node;    // empty for loose files
};

bool is_packed_folder(std::string_view name) {
  return contains(name, ".tar") || name.ends_with(".tgz") || name.ends_with(".zip");
}

class ShareFinder {
 public:
  explicit ShareFinder(const std::string& output) : output_(real_path(output)) {}

  void add_argument(const std::string& path, bool is_only_one) {
    const std::string whole = absolute_path(path);
    const std::string shown = is_only_one ? "" : shown_path(path) + "/";
    if (is_folder(path) && holds_nodes(path, is_only_one)) return add_children(path, shown, 0);
    const std::string name(base_name(whole));
    const bool is_node = is_folder(path) || is_packed_folder(name);
    add(name, {{whole},
               whole.substr(0, whole.size() - name.size() - 1),
               "",
               is_node ? std::string(without_archive_ending(name)) : ""});
  }

  std::map<std::string, Share> shares;  // by the digest's name

 private:
  // Without a machine's name among them, only several folders side by side are taken for nodes.
  bool holds_nodes(const std::string& folder, bool is_only_argument) const {
    if (folder_kind(base_name(absolute_path(folder))) == FolderKind::kMachine) return false;
    std::map<std::string, int> alike;
    bool any_folder = false;
    for (const std::string& name : names_in(folder)) {
      const std::string path = fmt::format("{}/{}", folder, name);
      if (!is_packed_folder(name) && (!is_folder(path) || real_path(path) == output_)) continue;
      const FolderKind kind = folder_kind(without_archive_ending(name));
      if (kind == FolderKind::kLayout) return false;
      any_folder = true;
      if (kind == FolderKind::kMachine ||
          (kind == FolderKind::kOther && !names_a_card(name) && ++alike[name_pattern(name)] > 1))
        return true;
    }
    return any_folder && (is_only_argument || folder_kind(base_name(folder)) < FolderKind::kOther);
  }

  void add_children(const std::string& folder, const std::string& shown, int depth) {
    constexpr int kDeepest = 4;
    Share loose{.parent = folder, .shown = shown};
    for (const std::string& name : names_in(folder)) {
      const std::string path = fmt::format("{}/{}", folder, name);
      const bool is_container = is_folder(path) || is_packed_folder(name);
      if (real_path(path) == output_ || (real_path(folder) == output_ && contains(name, ".digest"))) continue;
      if (is_folder(path) && depth < kDeepest && holds_nodes(path, false)) {
        add_children(path, fmt::format("{}{}/", shown, to_utf8(name)), depth + 1);
      } else if (is_container && folder_kind(without_archive_ending(name)) >= FolderKind::kJob && name != ".git") {
        add(shown + name, {{path}, folder, shown, to_utf8(without_archive_ending(name))});
      } else {
        loose.paths.push_back(path);
      }
    }
    if (!loose.paths.empty()) add(shown + "loose-files", std::move(loose));
  }

  void add(std::string_view path, Share share) {
    std::string stem(without_archive_ending(path));
    std::ranges::replace(stem, '/', '+');
    std::string name = stem + ".digest";
    for (int number = 2; shares.contains(name); ++number) name = fmt::format("{}+{}.digest", stem, number);
    shares.emplace(name, std::move(share));
  }

  std::string output_;
};

// Taken before the logs are read, so that one which grows meanwhile is read again next time.
std::string inputs_of(const Share& share, const Knowledge& knowledge) {
  std::vector<Skipped> skipped;
  std::string all = fmt::format("{} {} {}\n", FAULTLINE_VERSION, knowledge.fingerprint(), share.shown);
  for (const InputFile& file : list_files(share.paths, skipped).value_or(std::vector<InputFile>())) {
    struct stat status{};
    ::stat(file.location.c_str(), &status);
    // The time of change moves with the rights too, and no copy can set it back.
    all += fmt::format("{} {} {}.{} {}.{}\n", file.location.substr(share.parent.size()), status.st_size,
                       status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  for (const Skipped& one : skipped) all += one.reason.en;
  return fmt::format("{:016x}", net::stable_hash(all));
}

bool is_up_to_date(const std::string& file, const std::string& inputs) {
  bool is_same = false;
  std::vector<Skipped> unread;
  for_each_document(
      {.location = file},
      [&](Document& document) {
        Digest digest;
        is_same = read_digest(document, digest) && std::ranges::any_of(digest.attributes, [&](const Attribute& one) {
                    return one.key == collection_key::kInputs && one.value == inputs;
                  });
      },
      unread);
  return is_same;
}

// With paths as `diagnose` would give them for the whole folder.
Digest digest_of(const Share& share, const Knowledge& knowledge, ReadOptions options) {
  const std::string name = to_utf8(base_name(share.paths.front()));
  const bool is_one_folder = share.paths.size() == 1 && is_folder(share.paths.front());
  // An archive may hold one node, or a whole job.
  if (is_one_folder && !share.node.empty()) options.node = share.node;
  Result<Digest> digest = read_inputs(share.paths, knowledge, options);
  if (!digest) return {.coverage = {.skipped = {{share.shown + name, verbatim(reason(digest.error()))}}}};
  const std::string typed = shown_path(share.parent) + "/";
  edit_paths(*digest, [&](std::string& path) {
    if (!is_one_folder && path.starts_with(typed)) path.erase(0, typed.size());
    path.insert(0, share.shown + (is_one_folder && share.node.empty() ? name + "/" : ""));
  });
  const bool is_unnamed = digest->nodes.empty() && !share.node.empty();
  for_each_quote(*digest, [&](Quote& quote) {
    if (is_unnamed && quote.node.empty()) quote.node = share.node;
  });
  if (is_unnamed) digest->nodes = {share.node};
  return *std::move(digest);
}

}  // namespace

Result<Task> task_from(const net::Environment& environment) {
  // Innermost first: mpirun's tasks inherit the variables of the Slurm step that runs its daemons.
  for (const auto& [number_name, count_name] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                {"PMI_RANK", "PMI_SIZE"},
                                                {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    const std::optional<std::string> number_text = environment(number_name);
    const std::optional<std::string> count_text = environment(count_name);
    if (!number_text || !count_text) continue;
    const Task task{to_int(*number_text).value_or(-1), to_int(*count_text).value_or(0)};
    if (task.number >= 0 && task.number < task.count) return task;
    return fail(
        {.where = number_name, .what = fmt::format("there is no task '{}' among '{}'", *number_text, *count_text)});
  }
  return Task{};
}

Result<Cleaned> clean_many(std::span<const std::string> paths, const std::string& folder, Task task,
                           const Knowledge& knowledge, const ReadOptions& options) {
  for (const std::string& path : paths) {
    if (::access(path.c_str(), R_OK) != 0) return fail_with_errno(path, "cannot read this path");
  }
  if (const Result<void> made = make_folder(folder); !made) return fail(made.error());
  ShareFinder finder(folder);
  for (const std::string& path : paths) finder.add_argument(path, paths.size() == 1);

  std::vector<std::pair<std::string, const Share*>> own;
  for (int index = 0; const auto& [name, share] : finder.shares) {
    if (index++ % task.count != task.number) continue;
    const Result<void> free =
        check_outputs({{fmt::format("{}/{}", folder, name), output::kDigest}}, share.paths, /*may_fail=*/true);
    if (!free) return fail(free.error());
    own.emplace_back(name, &share);
  }

  Cleaned cleaned;
  const std::vector<std::string> present = names_in(folder);
  for (const auto& [name, own_share] : own) {
    const Share& share = *own_share;
    // A task that was killed may have left half a file, which `diagnose` would read too.
    for (auto other = std::ranges::upper_bound(present, name); other != present.end() && other->starts_with(name);
         ++other) {
      if (other->ends_with(".partial")) remove_output(fmt::format("{}/{}", folder, *other), output::kDigest);
    }
    const std::string file = fmt::format("{}/{}", folder, name);
    const std::string inputs = inputs_of(share, knowledge);
    if (is_up_to_date(file, inputs)) {
      ++cleaned.kept;
      continue;
    }
    forget_inputs();
    Digest digest = digest_of(share, knowledge, options);
    // After an error of the disk or the network, the same files may well be readable next time.
    const bool had_error = std::ranges::any_of(digest.coverage.skipped, [](const Skipped& one) {
      return contains(one.reason.en, "Input/output error") || contains(one.reason.en, "Stale file") ||
             contains(one.reason.en, "Permission denied");
    });
    if (!had_error)
      digest.attributes.push_back({.quote = {.node = share.node}, .key = collection_key::kInputs, .value = inputs});
    if (const Result<void> written = write_output(file, output::kDigest, to_digest_text(digest)); !written) {
      cleaned.errors.push_back(written.error());
      continue;
    }
    ++cleaned.written;
    std::ranges::move(digest.coverage.skipped, std::back_inserter(cleaned.skipped));
  }
  for (const std::string& name : present) {
    if (task.number == 0 && name.ends_with(".digest") && !finder.shares.contains(name)) cleaned.strays.push_back(name);
  }
  return cleaned;
}

}  // namespace faultline::collect
