// Turns the wordings of exit_wordings.cc into facts, and tells a launcher's clean-up from the end that led to it.
#include <tuple>
#include <utility>

#include "base/strings.h"
#include "read/jobs/dialect.h"
#include "read/jobs/exit_wordings.h"
#include "read/jobs/exits.h"
#include "read/jobs/fields.h"
#include "read/lines/prefixes.h"

namespace faultline {
namespace {

std::string_view captured(const Captures& captures, const char* name) {
  const auto found = captures.find(name);
  return found == captures.end() ? std::string_view() : found->second;
}

Who subject_of(const LogLine& line, ExitOf subject, const Captures& captures) {
  // zsh numbers its jobs as MPICH labels its tasks.
  const bool is_zsh_job = line.text.starts_with('[') && line.body.find_first_of(" +-") == 0;
  const bool has_own_prefix = subject == ExitOf::kWriter || (subject == ExitOf::kCommand && !is_zsh_job);
  Who who = has_own_prefix ? line.who : Who{.host = line.who.host};
  if (captures.contains("host")) who.host = captures.at("host");
  for (const auto& [name, number] :
       {std::pair("task", &Who::task), {"rank", &Who::rank}, {"local", &Who::local_rank}}) {
    if (std::string_view text = captured(captures, name); !text.empty()) who.*number = take_rank(text);
  }
  // Open MPI often has no pid to give, and prints 0.
  if (const std::optional<int> pid = to_int(captured(captures, "pid")); pid > 0) who.pid = pid;
  return who;
}

// Scripts run these beside the job, and kill them when it is over.
bool is_about_a_helper(std::string_view message) {
  return contains_any(after(message, "  "), {"-smi", " tail ", " sleep ", " watch ", "stat ", " top ", "tensorboard",
                                             "monitor", " tee ", "dcgm"});
}

class ExitReports final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    // The calls that MPICH lists under a rank's error: "MPIR_Wait(97)....: ".
    if (stack_of_ && !contains_any(line.body, {").", "): "})) stack_of_.reset();
    if (stack_of_ && !line.who.task) line.who.task = stack_of_;
    if (open_ != nullptr && read_on(line, sink)) return true;
    for (const ExitWording& wording : exit_wordings()) {
      if (wording.keyword.empty() ? !line.is_near_end || line.is_known : !contains(line.body, wording.keyword))
        continue;
      if (const std::optional<Captures> captures = wording.pattern.search(line.body)) {
        focus_ = wording.keyword;
        const bool is_helper = wording.subject == ExitOf::kCommand && is_about_a_helper(line.body);
        return is_helper || (add(line, wording.subject, *captures, sink) && wording.subject != ExitOf::kWriter);
      }
      if (wording.lines == 1) continue;
      open_ = &wording;
      first_line_ = line.number;
      joined_ = trim(line.body);
      return true;
    }
    return false;
  }

  [[nodiscard]] bool wants_next_line() const override { return open_ != nullptr || stack_of_; }

  void finish(FactSink& sink) override {
    if (!unexplained_) return;
    if (unexplained_->signal == kTerminate) return add_stop_from_outside(*std::move(unexplained_), sink);
    sink.add(*std::move(unexplained_));
  }

 private:
  bool read_on(const LogLine& line, FactSink& sink) {
    const ExitWording& wording = *open_;
    (joined_ += ' ') += trim(line.body);
    const std::optional<Captures> captures = wording.pattern.search(joined_);
    if (captures || line.number - first_line_ + 1 >= wording.lines) open_ = nullptr;
    if (!captures) return false;
    LogLine whole = line;
    whole.text = whole.body = joined_;
    whole.number = first_line_;
    return add(whole, wording.subject, *captures, sink);
  }

  bool add(LogLine& line, ExitOf subject, const Captures& captures, FactSink& sink) {
    Life life = exit_of(line, subject_of(line, subject, captures), captured(captures, "status"));
    if (const std::string_view signal = captured(captures, "signal"); !signal.empty()) {
      life.signal = is_digit(signal[0]) ? to_int(signal) : signal_named(signal);
      if (!life.signal) return false;
    }
    life.quote = quote_of(line, focus_);
    line.who = life.who;
    line.is_own_end = subject == ExitOf::kCommand || subject == ExitOf::kWriter;
    stack_of_ = trim(line.body).ends_with("error stack:") ? life.who.task : std::nullopt;
    if (subject == ExitOf::kCommand) return add_command(line, std::move(life), sink);
    const bool is_clean_up =
        (life.signal == kTerminate && (subject == ExitOf::kAny || subject == ExitOf::kAnyKilled)) ||
        (life.signal == kKill && subject == ExitOf::kAnyKilled);
    if (is_clean_up) {
      // If no other end is ever reported, one of those listed had the signal from elsewhere.
      if (!line.follows_failure && !unexplained_) (unexplained_ = life)->who = {};
      life.change = Change::kToldToStop;
      if (life.who.task) sink.add(std::move(life));
      return true;
    }
    unexplained_.reset();
    if (!life.signal && life.status.value_or(0) == 0) {
      life.status = 1;
      if (!says_not_how_ || !line.follows_exit) says_not_how_ = line.number;
    }
    sink.add(std::move(life));
    return true;
  }

  bool add_command(const LogLine& line, Life life, FactSink& sink) {
    const bool is_asked = asks_to_stop(life.signal);
    // An abort is how a watchdog ends a wait.
    if (life.signal == kAbort && !sink.unbounded().waits.empty()) return true;
    if (line.follows_exit) {
      const std::optional<std::int64_t> vague = std::exchange(says_not_how_, std::nullopt);
      if (!vague || is_asked || life.signal == kKill) return true;
      for (Life& earlier : sink.unbounded().lives) {
        if (earlier.change == Change::kExited && earlier.quote.line == vague)
          std::tie(earlier.status, earlier.signal) = std::tie(life.status, life.signal);
      }
    } else if (!is_asked) {
      unexplained_.reset();
      sink.add(std::move(life));
    } else if (!line.follows_failure && !line.follows_finish) {
      add_stop_from_outside(std::move(life), sink);
    }
    return true;
  }

  static void add_stop_from_outside(Life life, FactSink& sink) {
    sink.add(Event{.quote = life.quote,
                   .rule = "process.signalled",
                   .captures = {{"key", std::to_string(life.signal.value_or(0))}}});
    life.change = Change::kToldToStop;
    life.launcher = true;
    sink.add(std::move(life));
  }

  const ExitWording* open_ = nullptr;
  std::int64_t first_line_ = 0;
  std::string joined_;
  std::string_view focus_;
  std::optional<int> stack_of_;
  std::optional<Life> unexplained_;
  std::optional<std::int64_t> says_not_how_;  // the line of an exit whose status is still to come
};

}  // namespace

DialectKind exit_reports() {
  DialectKind kind{.sources = {Source::kService}, .reads_last_lines = true, .make = make_dialect<ExitReports>};
  for (const ExitWording& wording : exit_wordings()) {
    if (!wording.keyword.empty()) kind.keywords.push_back(wording.keyword);
  }
  return kind;
}

}  // namespace faultline
