#include <cstdio>

#include "base/output/privacy.h"
#include "base/unicode.h"
#include "cli/input_options.h"
#include "cli/knowledge_option.h"
#include "cli/output.h"
#include "live/collect/clean_many.h"
#include "read/bytes/paths.h"
#include "read/digest/digest_file.h"

namespace faultline {
namespace {

void tell_cleaner(const Text& text, const Arguments& arguments) {
  std::fputs((printable(text.in(language_of(arguments))) + '\n').c_str(), stderr);
}

void list_unread(const std::vector<Skipped>& list, const Arguments& arguments) {
  for (const Skipped& one : list)
    tell_cleaner(say("{}: not read: {}", "{}：未读取：{}", one.file, one.reason), arguments);
}

Result<int> clean_into_folder(const std::string& folder, const Arguments& arguments, const Knowledge& knowledge) {
  if (arguments.has("--node")) {
    return fail(
        {.where = "--node", .what = "it names one node, and -o names a folder for many", .hint = "give -o FILE"});
  }
  const Result<std::int64_t> threads = arguments.integer("--threads", 0, 1, 256);
  if (!threads) return fail(threads.error());
  const Result<collect::Task> task = collect::task_from();
  if (!task) return fail(task.error());
  const Result<collect::Cleaned> cleaned =
      collect::clean_many(arguments.values("PATH"), folder, *task, knowledge, {.threads = static_cast<int>(*threads)});
  if (!cleaned) return fail(cleaned.error());
  list_unread(cleaned->skipped, arguments);
  for (const std::string& name : cleaned->strays) {
    tell_cleaner(say("{} belongs to none of these logs; `diagnose` will read it unless you remove it",
                     "{} 不对应这些日志中的任何节点；若不删除，`diagnose` 仍会读取它", name),
                 arguments);
  }
  for (const Error& error : cleaned->errors) std::fputs(describe(error).c_str(), stderr);
  const Text who =
      task->count > 1 ? say("Task {} of {}: ", "任务 {}（共 {} 个）：", task->number, task->count) : Text{};
  tell_cleaner(say("{}{} written, {} up to date, in {}", "{}写入 {} 个摘要，{} 个无需更新，位于 {}", who,
                   cleaned->written, cleaned->kept, folder),
               arguments);
  return cleaned->errors.empty() ? kExitOk : kExitUsage;
}

Result<int> clean(const Arguments& arguments) {
  const Result<Knowledge> knowledge = load_knowledge(arguments);
  if (!knowledge) return fail(knowledge.error());
  const std::string file = *arguments.value("--output");
  if (file.ends_with('/') || (file != "-" && is_folder(file))) return clean_into_folder(file, arguments, *knowledge);
  if (const Result<void> free = check_output_options(arguments, {{"--output", output::kDigest}}); !free)
    return fail(free.error());
  const Result<Digest> digest =
      read_named_inputs(arguments, *knowledge, {.node = arguments.value("--node"), .folder_is_node = true});
  if (!digest) return fail(digest.error());

  const std::string text = to_digest_text(*digest);
  if (const Result<void> written = file == "-" ? print(text) : write_output(file, output::kDigest, text); !written)
    return fail(written.error());
  list_unread(digest->coverage.skipped, arguments);
  return kExitOk;
}

}  // namespace

Command clean_command() {
  return {
      .name = "clean",
      .summary = "Reduce one node's logs to a small digest that `diagnose` can read",
      .details =
          "With -o DIR/, each node folder in PATH gets its own digest. The tasks of srun or mpirun share them out,\n"
          "and a second run redoes only what is missing or changed.\n\n"
          "Examples:\n  faultline clean ~/ascend/log train.log --node $(hostname) -o $(hostname).digest\n"
          "  srun -n 64 faultline clean /shared/job-logs -o /shared/digests/",
      .options =
          with_input_options({{.name = "--output",
                               .alias = "-o",
                               .value = "FILE",
                               .help = "The digest to write; - for standard output; DIR/ for one digest a node",
                               .required = true},
                              {.name = "--node", .value = "NAME", .help = "The node's name; by default the folder's"},
                              language_option()}),
      .run = clean};
}

// What the Python package's Digest.save() runs.
Command save_digest_command() {
  return {.name = "save-digest",
          .summary = "Write the digest on standard input to a file",
          .options = {{.name = "FILE", .required = true}},
          .run =
              [](const Arguments& arguments) {
                note_private_input();
                return read_file("/dev/stdin", SIZE_MAX)
                    .and_then([&](const std::string& text) {
                      return write_output(*arguments.value("FILE"), output::kDigest, text);
                    })
                    .map([] { return kExitOk; });
              },
          .hidden = true};
}

}  // namespace faultline
