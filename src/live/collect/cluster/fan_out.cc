// srun gives up a whole step if one node does not take it, and one srun a node would swamp the controller. So nodes
// are asked in batches, and those of a batch that stay silent are asked again in smaller ones.
#include "live/collect/cluster/fan_out.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <list>
#include <set>

#include "base/strings.h"
#include "base/unicode.h"
#include "base/wait.h"
#include "live/collect/interrupts.h"

namespace faultline::collect {
namespace {

constexpr std::size_t kSrunBatch = 256;
constexpr std::size_t kSplitInto = 16;
constexpr std::size_t kSrunsAtOnce = 64;
// What fits one argument of a command, and how many launchers of a sliding window each are enough.
constexpr std::size_t kLongestList = 60'000;
constexpr std::size_t kSshLaunchersAtOnce = 2;
constexpr Duration kTimeToSayHello = 15 * kSecond;
constexpr Duration kTimeToLeave = 3 * kSecond;

struct Batch {
  Child child;
  std::array<Descriptor, 2> pipes;           // its output and its errors
  std::set<std::string, std::less<>> nodes;  // those whose answer it still stands for
  bool is_single = false;
  Duration started = 0;
  Duration deadline = 0;
  std::optional<Duration> told_to_stop;
  bool timed_out = false;
  std::array<std::string, 2> unfinished;
  std::map<std::string, std::string, std::less<>> node_by_task;
  std::string last_words;  // the launcher's own, about no node
};

class Asker {
 public:
  Asker(const std::vector<std::string>& nodes, const Errand& errand)
      : errand_(errand), by_srun_(is_by_srun(errand.launcher.via)) {
    std::size_t length = 0;
    for (const std::string& node : nodes) {
      answers_[node];
      if (waiting_.empty() || length > kLongestList || (by_srun_ && waiting_.back().size() == kSrunBatch)) {
        waiting_.emplace_back();
        length = 0;
      }
      waiting_.back().push_back(node);
      length += node.size() + 1;
    }
  }

  std::map<std::string, Answer> ask() && {
    while (!waiting_.empty() || !running_.empty()) {
      for (; !waiting_.empty() && running_.size() < (by_srun_ ? kSrunsAtOnce : kSshLaunchersAtOnce);
           waiting_.pop_front()) {
        start(waiting_.front());
      }
      wait_for_output();
      running_.remove_if([&](Batch& batch) { return tend(batch); });
      if (is_interrupted_) waiting_.clear();
      if (errand_.on_progress) errand_.on_progress(done_);
    }
    return std::move(answers_);
  }

 private:
  void start(const std::vector<std::string>& nodes) {
    const Descriptor input(::open(errand_.input.empty() ? "/dev/null" : errand_.input.c_str(), O_RDONLY | O_CLOEXEC));
    std::array<Descriptor, 2> readers;
    std::array<Descriptor, 2> writers;
    for (std::size_t i = 0; i < readers.size(); ++i) {
      std::array<int, 2> ends{-1, -1};
      if (::pipe2(ends.data(), O_CLOEXEC) == 0) ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
      readers[i] = Descriptor(ends[0]);
      writers[i] = Descriptor(ends[1]);
    }
    Result<Child> child = !input.valid() || !readers[0].valid() || !readers[1].valid()
                              ? Result<Child>(fail_with_errno("", "cannot be started"))
                              : Child::start({.command = errand_.launcher.command(nodes, errand_.script),
                                              .environment = {{"LC_ALL", "C"}},
                                              .in = input.get(),
                                              .out = writers[0].get(),
                                              .err = writers[1].get(),
                                              .own_group = true});
    if (!child) {
      for (const std::string& node : nodes) answers_[node].reply.error = reason(child.error());
      return;
    }
    // clush and pdsh time each node themselves, so for them this is only a last resort.
    const auto turns = static_cast<Duration>((nodes.size() - 1) / errand_.launcher.width() + 1);
    const Duration now = steady_now();
    running_.push_back(
        {.child = std::move(*child),
         .pipes = std::move(readers),
         .nodes = {nodes.begin(), nodes.end()},
         .is_single = nodes.size() == 1,
         .started = now,
         .deadline = now + turns * (errand_.launcher.time_limit + (by_srun_ ? 0 : 2 * kTimeToSayHello))});
  }

  void wait_for_output() {
    std::vector<pollfd> waits = {{is_interrupted_ ? -1 : interrupts_.descriptor(), POLLIN, 0}};
    bool any_is_leaving = false;
    for (const Batch& batch : running_) {
      for (const Descriptor& pipe : batch.pipes) waits.push_back({pipe.get(), POLLIN, 0});
      any_is_leaving = any_is_leaving || !batch.pipes[0].valid();
    }
    ::poll(waits.data(), waits.size(), any_is_leaving || running_.empty() ? 5 : 100);
    is_interrupted_ = is_interrupted_ || waits[0].revents != 0;
  }

  void take_line(Batch& batch, std::string_view line) {
    const std::string_view label = trim(before(line, ":"));
    const std::string_view text = trim(after(line, ":"));
    if (by_srun_ && to_int(label) && text.starts_with(kHelloMark)) {
      batch.node_by_task[std::string(label)] = trim(text.substr(kHelloMark.size()));
    }
    const auto task = batch.node_by_task.find(label);
    const std::string_view node = task != batch.node_by_task.end() ? std::string_view(task->second) : label;
    if (batch.nodes.contains(node)) {
      Reply& reply = answers_[std::string(node)].reply;
      const bool had_ended = reply.ended;
      if (!had_ended) reply.take(text);
      done_ += reply.ended && !had_ended ? 1 : 0;
    } else if (!text.empty() && !to_int(label)) {
      take_remark(batch, line);
    }
  }

  // "clush: n2: command timeout", "srun: error: Task launch for StepId=7.1 failed on node n2: ...".
  void take_remark(Batch& batch, std::string_view line) {
    bool names_a_node = false;
    for (std::string_view word : split_words(line)) {
      if (word.ends_with(':')) word.remove_suffix(1);
      if (!batch.nodes.contains(word)) continue;
      names_a_node = true;
      Answer& answer = answers_[std::string(word)];
      const bool is_timeout = contains(line, "command timeout");
      answer.timed_out = answer.timed_out || is_timeout;
      if (answer.reply.last_words.empty() || is_timeout) answer.reply.take(line);
    }
    if (contains(line, "do not allocate resources")) return;
    const bool is_telling =
        batch.last_words.empty() || (is_refusal(line) && (!is_refusal(batch.last_words) || contains(line, "error")));
    if (!names_a_node && is_telling && !batch.told_to_stop) batch.last_words = shorten(printable(line), 300);
  }

  // True if there may be more to read.
  bool drain(Batch& batch, std::size_t stream) {
    constexpr std::size_t kLongestLine = 1 << 20;
    std::array<char, 65536> buffer;
    const ssize_t count = ::read(batch.pipes[stream].get(), buffer.data(), buffer.size());
    if (count == 0) batch.pipes[stream] = Descriptor();
    if (count <= 0) return false;
    std::string& text = batch.unfinished[stream].append(buffer.data(), static_cast<std::size_t>(count));
    std::size_t start = 0;
    for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
      take_line(batch, std::string_view(text).substr(start, end - start));
    }
    text.erase(0, text.size() - start > kLongestLine ? text.size() : start);
    return true;
  }

  // Hands the nodes that `is_meant` over to smaller batches.
  void ask_again(Batch& batch, const auto& is_meant) {
    std::vector<std::string> nodes;
    std::ranges::copy_if(batch.nodes, std::back_inserter(nodes), [&](const std::string& node) {
      // srun has already tried a node that it names so.
      return is_meant(answers_[node]) && !contains(answers_[node].reply.last_words, "failed on node " + node + ":");
    });
    const std::size_t size = (nodes.size() + kSplitInto - 1) / kSplitInto;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (i % size == 0) waiting_.emplace_back();
      waiting_.back().push_back(nodes[i]);
      batch.nodes.erase(nodes[i]);
      answers_[nodes[i]] = {};
    }
  }

  // True once the batch is over.
  bool tend(Batch& batch) {
    const bool has_exited = batch.child.poll().has_value();
    for (std::size_t stream = 0; stream < batch.pipes.size(); ++stream) {
      for (int reads = 0; reads < 32 && drain(batch, stream); ++reads) {
      }
    }
    const Duration now = steady_now();
    const bool may_split = by_srun_ && !batch.is_single;
    if (may_split && now - batch.started > std::min(kTimeToSayHello, errand_.launcher.time_limit / 2)) {
      ask_again(batch, [](const Answer& answer) { return !answer.reply.began; });
    }
    const bool is_served =
        std::ranges::all_of(batch.nodes, [&](const std::string& node) { return answers_[node].reply.ended; });
    // A launcher whose work is done gets a moment to tidy up after itself.
    if (is_served) batch.deadline = std::min(batch.deadline, now + (batch.nodes.empty() ? 0 : kTimeToLeave));
    if (!has_exited && !batch.told_to_stop && (now >= batch.deadline || is_interrupted_)) {
      batch.child.signal(SIGTERM);  // srun then cancels its step, which it cannot once it is killed
      batch.told_to_stop = now;
      batch.timed_out = true;
    }
    if (!has_exited && (!batch.told_to_stop || now - *batch.told_to_stop < kTimeToLeave)) return false;

    // A step that was given up takes the nodes that had begun with it.
    if (may_split && !batch.timed_out) ask_again(batch, [](const Answer& answer) { return !answer.reply.ended; });
    for (const std::string& node : batch.nodes) {
      Answer& answer = answers_[node];
      if (answer.reply.ended) continue;
      ++done_;
      answer.timed_out = answer.timed_out || batch.timed_out;
      if (answer.reply.last_words.empty() && !answer.reply.began) answer.reply.last_words = batch.last_words;
    }
    return true;
  }

  Interrupts interrupts_;
  const Errand& errand_;
  bool by_srun_;
  bool is_interrupted_ = false;
  std::map<std::string, Answer> answers_;
  std::deque<std::vector<std::string>> waiting_;
  std::list<Batch> running_;
  std::size_t done_ = 0;
};

}  // namespace

std::map<std::string, Answer> ask_nodes(const std::vector<std::string>& nodes, const Errand& errand) {
  return Asker(nodes, errand).ask();
}

}  // namespace faultline::collect
