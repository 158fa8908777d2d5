#include "ascend_fd/job_folders.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/strings.h"
#include "read/ascend_fd/cleaned.h"
#include "read/bytes/folder_names.h"
#include "read/bytes/paths.h"

namespace faultline::ascend_fd {
namespace {

// "worker-0" or "bmc/worker-0"; empty for a file that lies in no folder.
std::string node_folder_of(std::string_view file, bool is_super_pod) {
  std::size_t end = file.find('/');
  const std::string_view first = file.substr(0, end);
  if (is_super_pod && end != std::string_view::npos && (first == "host" || first == "bmc" || first == "lcne"))
    end = file.find('/', end + 1);
  return std::string(end == std::string_view::npos ? "" : file.substr(0, end));
}

}  // namespace

bool has_super_pod_layout(const std::string& parent) {
  return is_folder(parent + "/host") || is_folder(parent + "/bmc") || is_folder(parent + "/lcne");
}

Result<JobFolders> read_job_folders(const std::string& parent, const Knowledge& knowledge) {
  Result<Digest> digest = read_inputs(std::span(&parent, 1), knowledge);
  if (!digest) return fail(digest.error());
  std::map<std::string, std::set<std::string>> guessed;  // by folder
  const bool is_super_pod = has_super_pod_layout(parent);
  for_each_quote(*digest,
                 [&](Quote& quote) { guessed[node_folder_of(quote.file, is_super_pod)].insert(quote.node.str()); });

  // The readers' guess stands where a folder wraps several nodes, or where `parent` is itself one node's raw logs.
  const bool is_one_node = std::ranges::any_of(guessed, [&](const auto& one) {
    const std::string parsed = fmt::format("{}/{}/{}", parent, one.first, kParsedDigest);
    return folder_kind(one.first) == FolderKind::kLayout && ::access(parsed.c_str(), F_OK) != 0;
  });
  std::erase_if(guessed, [&](const auto& one) {
    const auto& [folder, nodes] = one;
    return folder.empty() || nodes.size() > 1 || is_one_node || !is_folder(parent + "/" + folder);
  });
  JobFolders job;
  std::set<std::string> nodes(digest->nodes.begin(), digest->nodes.end());
  for (const auto& [folder, former] : guessed) nodes.erase(*former.begin());
  for_each_quote(*digest, [&](Quote& quote) {
    const std::string folder = node_folder_of(quote.file, is_super_pod);
    if (guessed.contains(folder)) quote.node = base_name(folder);
    if (!quote.node.empty()) nodes.insert(quote.node.str());
  });
  for (const auto& [folder, former] : guessed) {
    if (folder.starts_with("host/")) job.hosts.emplace_back(base_name(folder));
  }
  digest->nodes.assign(nodes.begin(), nodes.end());
  job.digest = *std::move(digest);
  return job;
}

Json topology_of(const std::vector<std::string>& hosts, const Report& report) {
  std::map<std::string, Json::Array, std::less<>> joined;
  for (const std::string& host : hosts) joined[host];
  for (const Section& section : report.sections) {
    if (section.key != "super_pod") continue;
    for (const Json& one : section.data.items()) joined[std::string(one["node"].string())] = one["joined"].items();
  }
  Json::Array entries;
  for (const auto& [host, units] : joined) {
    Json entry = Json::Object{{"host", host}};
    for (const std::string kind : {"bmc", "lcne"}) {
      Json::Array names;
      for (const Json& unit : units) {
        if (std::string_view name = unit.string(); consume(name, kind + "/")) names.emplace_back(name);
      }
      entry.add(kind, std::move(names));
    }
    entries.push_back(std::move(entry));
  }
  return Json::Object{{"super_pod_topo_info", std::move(entries)}};
}

}  // namespace faultline::ascend_fd
