// Of the folders and archives above a file, the one that looks most like one machine's gives the name. Its own name,
// its siblings' names and the layout inside it are the signs.
#include "read/bytes/node_names.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "read/bytes/encoding.h"
#include "read/bytes/folder_names.h"
#include "read/bytes/paths.h"

namespace faultline {
namespace {

enum class Likeness { kNone, kLastResort, kPossible, kLikely, kNamed };

struct Folder {
  std::string name;
  FolderKind kind = FolderKind::kGeneric;
  std::size_t parent = 0;
  std::map<std::string, std::size_t, std::less<>> children;
  bool has_files = false;
  bool holds_layout = false;  // directly, or inside folders of generic names
  bool has_siblings = false;
  bool in_series = false;  // a sibling's name differs only in its numbers
  bool is_argument = false;
  bool above_argument = false;  // the user named only a file or a layout folder inside it

  Likeness likeness = Likeness::kNone;
  bool holds_nodes = false;
  std::size_t node = 0;  // the folder that names the files in this one
};

// The folder that an argument stands for: itself, or, for a file or a part of a layout, the nearest one above it.
struct Root {
  std::string path;
  bool above_argument = false;
  bool holds_layout = false;
};

Root root_of(const std::string& argument, bool is_container) {
  const std::string shown = shown_path(argument);
  const std::string_view last = base_name(shown);
  Root root{.path = last == "." || last == ".." ? to_utf8(real_path(argument)) : shown};
  const auto go_up = [&] {
    const std::size_t slash = root.path.rfind('/');
    root.path.resize(slash == std::string::npos ? 0 : slash);
    root.above_argument = true;
  };
  if (!is_container) go_up();
  while (!root.path.empty()) {
    const FolderKind kind = folder_kind(without_archive_ending(base_name(root.path)));
    if (kind != FolderKind::kLayout && kind != FolderKind::kGeneric) break;
    root.holds_layout |= kind == FolderKind::kLayout;
    go_up();
  }
  return root;
}

// Parents come before their children. Folder 0 holds the arguments and has no name.
class Tree {
 public:
  Tree() : folders_(1) {}

  std::size_t add_root(const Root& root) {
    const std::size_t index = child(0, root.path);
    folders_[index].is_argument = true;
    folders_[index].above_argument = root.above_argument;
    folders_[index].holds_layout |= root.holds_layout;
    return index;
  }

  // Gives the file's folder.
  std::size_t add_file(std::size_t folder, std::string_view path) {
    for (std::size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/')) {
      if (slash > 0) folder = child(folder, path.substr(0, slash));
      path.remove_prefix(slash + 1);
    }
    folders_[folder].has_files = true;
    return folder;
  }

  std::vector<std::string> nodes_of(std::span<const std::size_t> folders) {
    for (Folder& folder : folders_) mark_torchrun_layout(folder);
    for (const Folder& folder : folders_) mark_host_side(folder);
    for (std::size_t i = folders_.size(); i-- > 1;) {
      const Folder& folder = folders_[i];
      folders_[folder.parent].holds_layout |=
          folder.kind == FolderKind::kLayout || (folder.kind == FolderKind::kGeneric && folder.holds_layout);
    }
    for (const Folder& folder : folders_) compare_children(folder);
    for (std::size_t i = 1; i < folders_.size(); ++i) {
      Folder& folder = folders_[i];
      folder.likeness = likeness_of(folder);
      const std::size_t outer = folders_[folder.parent].node;
      folder.node = takes_over(folder, outer) ? i : outer;
      if (folder.node == i && folder.has_siblings) folders_[outer].holds_nodes = true;
    }
    std::vector<std::string> names;
    for (const std::size_t folder : folders) {
      const Folder& node = folders_[folders_[folder].node];
      names.push_back(node.holds_nodes ? std::string() : node.name);
    }
    return names;
  }

 private:
  std::size_t child(std::size_t parent, std::string_view key) {
    if (const auto found = folders_[parent].children.find(key); found != folders_[parent].children.end()) {
      return found->second;
    }
    folders_[parent].children.emplace(key, folders_.size());
    const std::string_view name = without_archive_ending(base_name(key));
    folders_.push_back({.name = std::string(name), .kind = folder_kind(name), .parent = parent});
    return folders_.size() - 1;
  }

  // torchrun's --log-dir holds RUN_ID/attempt_N/LOCAL_RANK, and a run's id can be anything.
  void mark_torchrun_layout(Folder& attempt) {
    if (name_pattern(attempt.name) != "attempt_#") return;
    for (const auto& [name, index] : attempt.children) {
      if (name_pattern(name) != "#") continue;
      folders_[index].kind = attempt.kind = FolderKind::kLayout;
      if (Folder& run = folders_[attempt.parent]; run.kind != FolderKind::kMachine && !run.has_files) {
        run.kind = FolderKind::kLayout;
      }
    }
  }

  // An Ascend machine's own logs come as host-0 beside device-0.
  void mark_host_side(const Folder& parent) {
    const auto is_device = [](const auto& child) { return child.first.starts_with("device-"); };
    const auto host = parent.children.find("host-0");
    if (host != parent.children.end() && std::ranges::any_of(parent.children, is_device))
      folders_[host->second].kind = FolderKind::kLayout;
  }

  void compare_children(const Folder& parent) {
    std::map<std::string, int> patterns;
    int candidates = 0;
    for (const auto& [name, index] : parent.children) {
      if (folders_[index].kind < FolderKind::kJob) continue;
      ++candidates;
      ++patterns[name_pattern(folders_[index].name)];
    }
    for (const auto& [name, index] : parent.children) {
      folders_[index].has_siblings = candidates > 1;
      folders_[index].in_series = patterns[name_pattern(folders_[index].name)] > 1;
    }
  }

  static Likeness likeness_of(const Folder& folder) {
    if (folder.kind < FolderKind::kJob) return Likeness::kNone;
    if (folder.above_argument && !folder.has_siblings) {
      return folder.kind == FolderKind::kMachine && folder.holds_layout ? Likeness::kNamed : Likeness::kNone;
    }
    if (folder.kind == FolderKind::kMachine) return Likeness::kNamed;
    if (folder.kind == FolderKind::kJob) return folder.has_siblings ? Likeness::kLastResort : Likeness::kNone;
    if (folder.in_series || folder.holds_layout) return Likeness::kLikely;
    return folder.is_argument && !folder.has_siblings ? Likeness::kNone : Likeness::kPossible;
  }

  [[nodiscard]] bool takes_over(const Folder& inner, std::size_t outer_index) const {
    const Folder& outer = folders_[outer_index];
    if (inner.likeness == Likeness::kNone || inner.likeness < outer.likeness) return false;
    // What lies in a machine's layout is that machine's, unless the layout is shared and split by machine.
    for (std::size_t at = inner.parent; at != outer_index; at = folders_[at].parent) {
      if (folders_[at].kind != FolderKind::kLayout) continue;
      return inner.likeness > outer.likeness && (inner.likeness == Likeness::kNamed || inner.holds_layout);
    }
    // Once machines stand side by side, what is inside each must be more convincing to count as a machine itself.
    if (outer.has_siblings && outer.likeness >= Likeness::kPossible) {
      if (outer.likeness == Likeness::kNamed || names_a_card(inner.name)) return false;
      if (!inner.has_siblings) return inner.likeness == Likeness::kNamed;
    }
    if (inner.likeness > outer.likeness) return true;
    if (outer.has_files || outer.holds_layout) return inner.in_series && !outer.has_siblings;
    // Between equals, the outer one is a wrapper if it stands alone, and one job of several if it holds a series.
    return !outer.has_siblings || inner.in_series;
  }

  std::vector<Folder> folders_;
};

}  // namespace

std::vector<std::string> name_nodes(std::span<const std::string> arguments, std::span<const PathInArgument> documents) {
  const bool paths_are_relative = arguments.size() == 1 && is_folder(arguments[0]);
  Tree tree;
  struct Start {
    std::size_t folder;
    std::size_t prefix_length;
  };
  std::map<std::size_t, Start> starts;
  std::vector<std::size_t> folders;
  for (const PathInArgument& document : documents) {
    if (!starts.contains(document.argument)) {
      const std::string& argument = arguments[document.argument];
      const std::size_t prefix = paths_are_relative ? 0 : shown_path(argument).size();
      starts[document.argument] = {tree.add_root(root_of(argument, document.path.size() > prefix)), prefix};
    }
    const Start& start = starts[document.argument];
    const std::string_view path = document.path;
    folders.push_back(tree.add_file(start.folder, path.substr(std::min(start.prefix_length, path.size()))));
  }
  return tree.nodes_of(folders);
}

std::vector<std::string> name_nodes(std::span<const std::string> paths) {
  Tree tree;
  const std::size_t root = tree.add_root({});
  std::vector<std::size_t> folders;
  for (const std::string& path : paths) folders.push_back(tree.add_file(root, path));
  return tree.nodes_of(folders);
}

}  // namespace faultline
