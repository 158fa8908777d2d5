#include "diagnose/runs/job_folders.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "read/bytes/folder_names.h"
#include "read/bytes/node_names.h"

namespace faultline::analysis {
namespace {

using FileName = std::pair<SharedString, SharedString>;  // node and path

bool goes_through(std::string_view path, std::string_view node) {
  const std::vector<std::string_view> names = split(path, '/');
  return std::any_of(names.begin(), names.end() - 1,
                     [&](std::string_view name) { return without_archive_ending(name) == node; });
}

// A machine may have run a job by itself. Its lines then name it, or something else has seen it.
std::set<std::string_view> proven_machines(const Digest& digest) {
  std::set<std::string_view> machines;
  for_each_fact_list([&](const char* /*name*/, auto list) {
    for (const auto& fact : digest.*list) {
      if (fact.quote.node == fact.who.host || fact.quote.node == before(fact.who.host, "."))
        machines.insert(fact.quote.node);
    }
  });
  for (const Attribute& one : digest.attributes) {
    if (one.key.starts_with("collect.") || one.key.starts_with("serving.")) machines.insert(one.quote.node);
  }
  return machines;
}

}  // namespace

std::string path_through_node(std::string_view node, std::string_view path) {
  return node.empty() || goes_through(path, node) ? std::string(path) : fmt::format("{}/{}", node, path);
}

JobFolders::JobFolders(std::span<const std::string> folders) {
  for (std::size_t job = 0; job < folders.size(); ++job) {
    if (!folders[job].empty()) jobs_.emplace(folders[job], job);
  }
}

std::optional<std::size_t> JobFolders::job_of(const Quote& quote) const {
  if (jobs_.empty()) return std::nullopt;
  // No job's folder lies in another's.
  const std::string path = path_through_node(quote.node, quote.file);
  const auto next = jobs_.upper_bound(path);
  if (next == jobs_.begin()) return std::nullopt;
  const auto& [folder, job] = *std::prev(next);
  return path.starts_with(folder) ? std::optional(job) : std::nullopt;
}

void name_nodes_in(std::span<const std::string> folders, std::span<File> files, Digest& digest) {
  if (std::ranges::all_of(folders, &std::string::empty)) return;
  const JobFolders job_folders(folders);
  std::map<FileName, SharedString> nodes;
  std::vector<std::vector<FileName>> names(folders.size());
  for_each_quote(digest, [&](const Quote& quote) {
    if (!nodes.try_emplace({quote.node, quote.file}, quote.node).second) return;
    if (const auto job = job_folders.job_of(quote)) names[*job].emplace_back(quote.node, quote.file);
  });
  const std::set<std::string_view> machines = proven_machines(digest);
  std::set<std::string> all(digest.nodes.begin(), digest.nodes.end());
  for (std::size_t job = 0; job < folders.size(); ++job) {
    std::vector<std::string> paths;
    for (const auto& [node, path] : names[job])
      paths.push_back(path_through_node(node, path).substr(folders[job].size()));
    const std::vector<std::string> inner = name_nodes(paths);
    const std::string_view own_name =
        without_archive_ending(base_name(std::string_view(folders[job]).substr(0, folders[job].size() - 1)));
    const bool holds_nodes = !std::ranges::all_of(inner, &std::string::empty);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const auto& [node, path] = names[job][i];
      // A name that is in no path was given by the user.
      const bool stays = inner[i].empty() &&
                         (node != own_name || !goes_through(path, node) || (machines.contains(node) && !holds_nodes));
      if (stays) continue;
      if (node == own_name) all.erase(node.str());
      if (!inner[i].empty()) all.insert(inner[i]);
      nodes[names[job][i]] = inner[i];
    }
  }
  digest.nodes.assign(all.begin(), all.end());
  for (File& file : files) file.node = nodes.at({file.node, file.path});
  for_each_quote(digest, [&](Quote& quote) { quote.node = nodes.at({quote.node, quote.file}); });
}

std::map<std::string_view, Digest> take_node_facts(Digest& digest, std::span<const Run> runs) {
  std::vector<std::string> folders;
  for (const Run& run : runs) folders.push_back(run.folder);
  const JobFolders job_folders(folders);
  std::map<std::string_view, Digest> by_folder;
  const auto take = [&](auto list) {
    for (auto& fact : std::exchange(digest.*list, {})) {
      const std::optional<std::size_t> run = job_folders.job_of(fact.quote);
      ((run ? by_folder[runs[*run].folder] : digest).*list).push_back(std::move(fact));
    }
  };
  take(&Digest::events);
  take(&Digest::attributes);
  return by_folder;
}

}  // namespace faultline::analysis
