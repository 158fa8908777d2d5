#include "read/bytes/node_names.h"

#include <gtest/gtest.h>

#include "base/strings.h"
#include "base/testing/scratch.h"

namespace faultline {
namespace {

// In each file's path, the node's name is in brackets; a path without them has no node.
struct Case {
  const char* story;
  std::string_view arguments;
  std::string_view files;
};

std::string without_brackets(std::string_view marked) {
  std::string path(marked);
  std::erase_if(path, [](char c) { return c == '[' || c == ']'; });
  return path;
}

TEST(NameNodes, FindsTheFolderThatHoldsOneMachinesLogs) {
  const std::vector<Case> cases = {
      {"a folder of nodes", "logs",
       "logs/[worker-0]/train.log logs/[worker-1]/process_log/run/plog/p.log logs/job.out"},
      {"only one node", "logs", "logs/[alpha]/train.log"},
      {"names without a pattern", "case", "case/[alpha]/a.log case/[alpha]/eval/a.log case/[节点乙]/sub/a.log"},
      {"loose files", "incident", "incident/slurm-1.out incident/dmesg.txt"},
      {"a layout in a nameless folder", "logs", "logs/plog/p.log"},
      {"a job's folder", "logs", "logs/job-1005/plog/p.log"},
      {"the two sides of one machine", "logs", "logs/dfx/log/host/cann/plog/p logs/dfx/log/device/dev-os-0/d"},
      {"the same in an old release", "logs", "logs/host-0/h.log logs/device-os-0/d.log"},
      {"a black box", "logs", "logs/hisi_logs/device-2/20240420162417-271713000/bbox/kbox.txt"},
      {"ModelArts", "logs", "logs/[w_1]/modelarts-job-a1/ascend/process_log/rank_7/debug/plog/p.log"},
      {"a job's folder inside a node's", "logs",
       "logs/[worker-0]/llama/ascend/process_log/plog/p.log "
       "logs/[worker-0]/llama/ascend/environment_check/worker-9/n.csv"},
      {"one node's folder", "cn017", "[cn017]/process_log/debug/device-0/d.log [cn017]/train.log [cn017]/extra/x.log"},
      {"one node's folder by its name", "worker-3", "[worker-3]/train.log"},
      {"a part of one node's layout", "worker-3/process_log", "[worker-3]/process_log/plog/p.log"},
      {"a home folder is no node", "li/ascend/log", "li/ascend/log/run/plog/p.log"},
      {"one file", "worker-3/slurm-1.out", "worker-3/slurm-1.out"},
      {"several nodes' folders", "j/alpha j/beta", "j/[alpha]/train.log j/[beta]/train.log"},
      {"a file of each node", "cn1/t.log cn2/t.log", "[cn1]/t.log [cn2]/t.log"},
      {"several loose files", "j/a.log j/b.log", "j/a.log j/b.log"},
      {"wrappers", "x", "x/llama/2025-03-10/logs/[cn1]/a.log x/llama/2025-03-10/logs/[cn2]/a.log"},
      {"a wrapper with a loose file", "x", "x/llama/notes.txt x/llama/[cn1]/a.log x/llama/[cn2]/a.log"},
      {"a wrapper around a merged log", "x", "x/job-4730/slurm-4730.out"},
      {"two jobs", "x", "x/llama-1/[cn1]/a x/llama-1/[cn2]/a x/llama-2/[cn3]/a x/llama-2/[cn4]/a"},
      {"restarts above the nodes", "x", "x/attempt_0/[alpha]/a x/attempt_0/[beta]/a x/attempt_1/[alpha]/a"},
      {"a folder for each card", "x", "x/[cn1]/gpu0/a x/[cn1]/gpu1/a x/[cn2]/gpu0/a x/[cn2]/gpu1/a"},
      {"workers inside machines", "x", "x/[node-a]/worker-0/a x/[node-a]/worker-1/a x/[node-b]/worker-0/a"},
      {"machines named like cards", "x", "x/[gpu1]/a x/[gpu2]/a"},
      {"folders below the nodes", "x", "x/[cn1]/llama7b/a x/[cn2]/llama7b/a x/[cn2]/train/a"},
      {"a shared CANN folder split by node", "x", "x/process_log/[10.0.0.1]/plog/p x/process_log/[10.0.0.2]/plog/p"},
      {"torchrun's log folder in a node's", "cn1",
       "[cn1]/logs/none_ab1/attempt_0/0/stdout.log [cn1]/logs/none_ab2/attempt_0/1/stderr.log"},
      {"the same for two nodes", "x", "x/[a]/tl/7_x/attempt_0/0/stdout.log x/[b]/tl/7_y/attempt_0/0/stdout.log"},
      {"one archive for the job", "job.tar.gz", "job.tar.gz/job/[cn1]/a.log job.tar.gz/job/[cn2]/a.log"},
      {"an archive of loose files", "train.zip", "train.zip/a.log"},
      {"one archive a node", "x", "x/[cn1].tar.gz/train.log x/[cn2].zip/logs/train.log"},
      {"the node's folder inside its archive", "x", "x/part1.tgz/[cn1]/train.log x/part2.tgz/[cn2]/train.log"},
      {"a wrapper inside each node's archive", "x", "x/[cn1].tgz/bundle1/train.log x/[cn2].tgz/bundle1/train.log"},
      {"nodes' archives as arguments", "a.tgz b.tgz", "[a].tgz/train.log [b].tgz/train.log"},
      {"nodes' archives in the job's", "j.zip", "j.zip/[node-a].tar.zst/x.log j.zip/[node-b].tar.zst/x.log"},
  };
  for (const Case& c : cases) {
    const testing::Scratch scratch;
    const std::string base = scratch.path("data/job") + "/";
    std::vector<std::string> arguments;
    for (const std::string_view argument : split_words(c.arguments)) arguments.push_back(base + std::string(argument));
    // A lone argument without an ending is a folder, and the paths are then relative to it.
    const bool is_lone_folder = arguments.size() == 1 && !contains(c.arguments, ".");
    if (is_lone_folder) scratch.write("data/job/" + std::string(c.arguments) + "/file", "");

    std::vector<PathInArgument> documents;
    std::vector<std::string> expected;
    for (const std::string_view file : split_words(c.files)) {
      const std::string path = base + without_brackets(file);
      std::size_t argument = 0;
      while (!path.starts_with(arguments.at(argument))) ++argument;
      documents.push_back({argument, is_lone_folder ? path.substr(arguments[0].size() + 1) : path});
      expected.emplace_back(before(after(file, "["), "]"));
    }
    EXPECT_EQ(name_nodes(arguments, documents), expected) << c.story;
  }
}

}  // namespace
}  // namespace faultline
