#include "live/collect/cluster/gather.h"

#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/output/output.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "knowledge/secrets/mask.h"
#include "live/collect/cluster/fan_out.h"
#include "live/collect/cluster/request_word.h"
#include "live/collect/collector.h"
#include "live/collect/find/finder.h"
#include "live/collect/find/sharing.h"
#include "live/collect/other_jobs.h"
#include "live/collect/private_folder.h"
#include "model/collection.h"
#include "read/bytes/paths.h"
#include "read/digest/digest_file.h"

namespace faultline::collect {
namespace {

// Linux takes no argument of more than 128 KiB.
constexpr std::size_t kLongestRequest = 120'000;

Result<std::vector<std::string>> texts_of_rules(const std::vector<std::string>& paths) {
  std::vector<std::string> texts;
  std::vector<Skipped> ignored;
  const Result<std::vector<InputFile>> files = list_files(paths, ignored);
  if (!files) return fail(files.error());
  for (const InputFile& file : *files) {
    if (file.location != paths[file.argument] && !file.location.ends_with(".toml")) continue;
    const Result<std::string> text = read_file(file.location, std::size_t{16} << 20U);
    if (!text) return fail(text.error());
    texts.push_back(to_base64(*text));  // in whatever encoding it has
  }
  return texts;
}

Result<Knowledge> knowledge_from(const std::vector<std::string>& rule_files) {
  if (rule_files.empty()) return Knowledge::load();
  const PrivateFolder scratch;
  if (scratch.path().empty()) return fail({.what = "there is no room for a temporary folder"});
  std::vector<std::string> paths;
  for (const std::string& text : rule_files) {
    paths.push_back(fmt::format("{}/{:04}.toml", scratch.path(), paths.size()));
    if (const Result<void> written = write_output(paths.back(), output::kAnyContent, from_base64(text).value_or(""));
        !written)
      return fail(written.error());
  }
  return Knowledge::load(paths);
}

// False if it is not whole.
bool read_reply(const Reply& reply, Digest& digest) {
  const std::string text = gunzip(reply.packed);
  MemorySource source(text);
  Document document{.head = text, .bytes = &source};
  const Result<void> read = read_digest(document, digest);
  // Records of a later release are lost, but nothing is cut off.
  const bool is_newer = !read && contains(read.error().what, "only a newer faultline");
  if (is_newer) digest.coverage.notes.push_back(digest_skip_reason(read.error()));
  return reply.ended && !reply.is_broken && !text.empty() && (read || is_newer);
}

// A node knows itself by its host name, and the user by the one in the list.
void rename_node(Digest& digest, const std::string& from, const std::string& to) {
  edit_paths(digest, [&](std::string& path) {
    if (path.starts_with(from + "/")) path.replace(0, from.size(), to);
  });
  const SharedString node = to;
  for_each_quote(digest, [&](Quote& quote) {
    if (quote.node == from) quote.node = node;
  });
  digest.nodes = {to};
}

// What a thousand nodes could not read alike is one line.
void fold_skipped(std::vector<Skipped>& list, const std::set<std::string>& nodes) {
  std::map<std::pair<std::string, std::string>, std::pair<std::size_t, std::size_t>> first_and_others;
  std::vector<Skipped> folded;
  for (Skipped& one : list) {
    const bool of_node = nodes.contains(std::string(before(one.file, "/")));
    const auto [entry, is_new] = first_and_others.try_emplace(
        {of_node ? std::string(after(one.file, "/")) : one.file, one.reason.en}, folded.size(), 0);
    if (is_new) folded.push_back(std::move(one));
    if (!is_new && of_node) ++entry->second.second;
  }
  for (const auto& [key, counts] : first_and_others) {
    if (counts.second > 0)
      folded[counts.first].reason += say(" (and {} more alike)", "（另有 {} 处相同）", counts.second);
  }
  list = std::move(folded);
}

class Gatherer {
 public:
  Gatherer(Request request, const Knowledge& knowledge, const GatherOptions& options)
      : request_(std::move(request)),
        knowledge_(knowledge),
        options_(options),
        launcher_{.via = options.via, .time_limit = request_.time_limit} {}

  Result<Digest> gather() && {
    request_.part = Part::kMember;
    seen_here_ = request_.places;
    seen_here_.merge(default_places(account_of(request_.scope.uid).home, ""));
    seen_here_.merge(places_in_own_environment());
    for (const LogPlace& place : seen_here_) request_.gatherers_places.insert(identity_of(fixed_part(place.pattern)));
    request_.gatherers_places.erase("");
    if (encode_request(request_).size() > kLongestRequest) {
      return fail({.where = "--rules",
                   .what = "the rules and paths are too large to send to the nodes",
                   .hint = "run `faultline collect --rules PATH -o DIR` on the nodes, and diagnose DIR"});
    }
    for (auto& [node, answer] : ask(nodes_worth_asking(), request_)) {
      take_answer(node, answer);
      answer = {};
    }
    read_shared_places();
    if (request_.scope.is_one_job) drop_other_jobs(all_);
    add_job_state();
    fold_skipped(all_.coverage.skipped, {options_.nodes.begin(), options_.nodes.end()});
    for (std::vector<std::string>* names : {&all_.nodes, &all_.rule_sets}) {
      std::ranges::sort(*names);
      names->erase(std::unique(names->begin(), names->end()), names->end());
    }
    return std::move(all_);
  }

 private:
  struct Left {
    std::vector<std::string> by;
    std::string view;  // the first node's
    std::vector<std::string> seeing_another;
  };

  std::vector<std::string> nodes_worth_asking() {
    if (!options_.job) return options_.nodes;
    if (options_.job->is_running()) launcher_.running_job = options_.job->id;
    states_ = slurm_node_states();
    std::vector<std::string> nodes;
    for (const std::string& node : options_.nodes) {
      const SlurmNodeState& state = states_[node];
      if (launcher_.partition.empty()) launcher_.partition = state.partition;
      if (is_by_srun(options_.via) && state.is_silent()) {
        note_absence(node, Absence::kDown, {});
      } else {
        nodes.push_back(node);
      }
    }
    return nodes;
  }

  [[nodiscard]] std::map<std::string, Answer> ask(const std::vector<std::string>& nodes, const Request& request) const {
    const std::string word = encode_request(request);
    const std::string program = real_path("/proc/self/exe");
    auto answers = ask_nodes(nodes, {launcher_, script_to_answer(program, word), "", options_.on_progress});
    std::vector<std::string> bare;
    for (const auto& [node, answer] : answers) {
      if (answer.reply.lacks_program) bare.push_back(node);
    }
    // pdsh passes no input on. clush holds a copy of it for each node, so it gets few at a time.
    const std::size_t at_once = options_.via == Via::kClush ? 32 : bare.size();
    for (std::size_t first = 0; first < bare.size() && options_.via != Via::kPdsh; first += at_once) {
      const auto some = std::span(bare).subspan(first, std::min(at_once, bare.size() - first));
      for (auto& [node, answer] :
           ask_nodes({some.begin(), some.end()}, {launcher_, script_to_answer_with_copy(word), program})) {
        answers[node] = std::move(answer);
      }
    }
    return answers;
  }

  void note_absence(const std::string& node, Absence how, std::string words) {
    const SlurmNodeState& state = states_[node];
    if (state.is_down() && how != Absence::kPartial && how != Absence::kHung &&
        (state.is_silent() || how != Absence::kNotAsked))
      how = Absence::kDown;
    if (state.is_down() || !state.reason.empty()) {
      words += fmt::format("{}sinfo: {} {}", words.empty() ? "" : "; ", state.state, state.reason);
    }
    all_.attributes.push_back({.quote = {.node = node,
                                         .file = fmt::format("{} ({})", node, program_of(options_.via)),
                                         .text = without_secrets(valid_utf8(trim(words)))},
                               .key = collection_key::kAbsent,
                               .value = std::string(name_of(how))});
    request_.aliases[node];
  }

  // A rank whose wait was cut off would pass for one that is stuck.
  void keep_only_faults(Digest& part, const std::string& node) {
    Digest faults{.rule_sets = part.rule_sets};
    for (Event& event : part.events) {
      const Meaning* meaning = knowledge_.unfilled_meaning(event.rule, event.captures);
      if (meaning != nullptr && meaning->role == Role::kCause && meaning->severity == Severity::kFatal &&
          !meaning->vague && event.steps_after == 0) {
        faults.events.push_back(std::move(event));
      }
    }
    if (!part.nodes.empty()) rename_node(faults, part.nodes.back(), node);
    append(all_, std::move(faults));
  }

  void take_failure(const std::string& node, const Answer& answer) {
    const Reply& reply = answer.reply;
    const std::string limit = format_duration(request_.time_limit).en;
    if (reply.lacks_program) {
      note_absence(
          node, Absence::kNotAsked,
          "no faultline that can answer is on its PATH, and this one cannot be run there. " + reply.last_words);
    } else if (!reply.error.empty()) {
      note_absence(node, Absence::kNotAsked, reply.error);
    } else if (reply.began && answer.timed_out) {
      note_absence(node, Absence::kHung, "it began, and had not finished after " + limit);
    } else if (reply.began) {
      note_absence(node, Absence::kPartial,
                   fmt::format("its answer broke off after {} bytes. {}", reply.packed.size(), reply.last_words));
    } else {
      note_absence(node, is_refusal(reply.last_words) ? Absence::kNotAsked : Absence::kUnreachable,
                   !reply.last_words.empty() ? reply.last_words
                   : answer.timed_out        ? "no answer within " + limit
                                             : "no answer");
    }
  }

  void note_left(const std::string& node, std::string_view remark) {
    const std::string_view kind = before(remark, " ");
    const std::string_view view = before(after(remark, " "), " ");
    Left& left = left_[{from_name<LogKind>(before(kind, "@")).value_or(LogKind::kJob),
                        std::string(after(after(remark, " "), " ")), to_int(after(kind, "@")).value_or(kJobsUser)}];
    if (left.by.empty()) left.view = view;
    (view.empty() || left.view.empty() || are_same_view(view, left.view) ? left.by : left.seeing_another)
        .push_back(node);
  }

  void take_answer(const std::string& node, const Answer& answer) {
    Digest part;
    if (!read_reply(answer.reply, part) || part.nodes.empty()) {
      keep_only_faults(part, node);
      return take_failure(node, answer);
    }
    rename_node(part, std::string(part.nodes.back()), node);
    answered_.push_back(node);

    for (Attribute& one : part.attributes) {
      if (one.key == collection_key::kHost) one.value = node;
    }
    std::erase_if(part.attributes, [&](const Attribute& one) {
      if (one.key == collection_key::kAlias) request_.aliases[node].push_back(one.value);
      if (one.key == kTakenKey) request_.taken.insert(one.value);
      if (one.key == kLeftKey) note_left(node, one.value);
      return one.key == kTakenKey || one.key == kLeftKey;
    });
    append(all_, std::move(part));
  }

  void read_shared_places() {
    std::map<std::string, Places> here;   // by the one node whose they are, if they are one's
    std::map<std::string, Places> there;  // by a node that sees them
    for (const auto& [place, left] : left_) {
      const bool is_one_nodes =
          left.by.size() == 1 && (options_.nodes.size() == 1 || (left.view.empty() && answered_.size() > 1));
      const bool is_visible = left.view.empty() || are_same_view(view_of(fixed_part(place.pattern)), left.view);
      for (const std::string& node : left.seeing_another) {
        all_.coverage.skipped.push_back(
            {node + place.pattern,
             {"it looks like shared storage, but is not what the other nodes see there; run `faultline collect` on the "
              "node",
              "看似共享存储，却与其他节点看到的不同；请在该节点上运行 `faultline collect`"}});
      }
      (is_visible ? here[is_one_nodes ? left.by.front() : ""] : there[left.by.front()]).insert(place);
    }
    // What a silent node wrote to shared storage has outlived it.
    for (const LogPlace& place : seen_here_) {
      const bool is_shared =
          place.kind == LogKind::kOutput || contains(place.pattern, kNodeMark) ||
          (answered_.empty() &&
           (place.kind == LogKind::kNamed || (!is_of_system(place.kind) && is_on_network(fixed_part(place.pattern)))));
      if (is_shared && !left_.contains({place.kind, place.pattern})) here[""].insert(place);
    }
    request_.part = Part::kReader;
    for (auto& [node, places] : here) {
      request_.places = std::move(places);
      Result<Collected> read = collect_node(request_, knowledge_, {.node = node});
      if (read) request_.taken.insert(read->files.begin(), read->files.end());
      if (read) append(all_, std::move(read->digest));
      if (!read) note_unread(request_.places, reason(read.error()));
    }
    for (auto& [node, places] : there) read_through(node, std::move(places));
  }

  // For storage that the nodes share, and this machine does not.
  void read_through(const std::string& node, Places places) {
    Request request = request_;
    request.places = std::move(places);
    std::erase_if(request.taken, [&](const std::string& path) {
      return std::ranges::none_of(request.places,
                                  [&](const LogPlace& place) { return path.starts_with(fixed_part(place.pattern)); });
    });
    if (encode_request(request).size() > kLongestRequest)
      return note_unread(request.places, "run this on a machine that mounts it");
    Digest part;
    const Answer answer = ask({node}, request)[node];
    if (read_reply(answer.reply, part)) return append(all_, std::move(part));
    note_unread(request.places, fmt::format("{} did not finish reading it", node));
  }

  void note_unread(const Places& places, const std::string& why) {
    for (const LogPlace& place : places) {
      all_.coverage.skipped.push_back(
          {place.pattern, say("shared storage that was not read: {}", "未能读取的共享存储：{}", why)});
    }
  }

  void add_job_state() {
    if (!options_.job) return;
    const SlurmJob& job = *options_.job;
    all_.attributes.push_back(
        {.quote = {.file = "Slurm",
                   .text = fmt::format("JobId={} JobState={} ExitCode={}", job.id, job.state, job.exit_code)},
         .key = collection_key::kJobState,
         .value = job.state});
    if (!job.components.empty()) {
      all_.coverage.notes.push_back(
          say("Job {} is one part of the heterogeneous job {}; the other parts' nodes were not asked.",
              "作业 {} 是异构作业 {} 的一部分；未收集其他部分的节点。", job.id, job.components));
    }
  }

  Request request_;
  const Knowledge& knowledge_;
  const GatherOptions& options_;
  Launcher launcher_;
  std::map<std::string, SlurmNodeState> states_;
  Places seen_here_;
  std::map<LogPlace, Left> left_;
  std::vector<std::string> answered_;
  Digest all_;
};

}  // namespace

Result<Digest> gather(Request request, const Knowledge& knowledge, const GatherOptions& options) {
  if (!find_program(program_of(options.via))) {
    return fail({.where = std::string(program_of(options.via)),
                 .what = "there is no such program on PATH",
                 .hint = "install it, or run `faultline collect -o DIR` on each node and diagnose DIR"});
  }
  Result<std::vector<std::string>> rules = texts_of_rules(options.rule_paths);
  if (!rules) return fail(rules.error());
  request.rule_files = *std::move(rules);
  return Gatherer(std::move(request), knowledge, options).gather();
}

std::string answer_request(std::string_view word) {
  const Result<Collected> collected = decode_request(word).and_then([](const Request& request) {
    // ssh leaves a command running when its caller gives up.
    ::alarm(static_cast<unsigned>(request.time_limit / kSecond) + 10);
    return knowledge_from(request.rule_files).and_then([&](const Knowledge& knowledge) {
      return collect_node(request, knowledge, {.node = request.part == Part::kReader ? "" : own_node_name()});
    });
  });
  if (!collected) return fmt::format("{}{}\n", kErrorMark, printable(reason(collected.error())));
  return reply_lines(to_digest_text(collected->digest));
}

}  // namespace faultline::collect
