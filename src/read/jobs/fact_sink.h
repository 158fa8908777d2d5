// Collects the facts of one log file, within bounds however long it is: repeats are folded, and each writer may
// add only so many facts of a kind. Whatever a bound turns away is counted and reported.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/digest.h"
#include "read/jobs/attempts.h"
#include "read/lines/log_line.h"

namespace faultline {

// A long line is cut, keeping its start and the part around `focus`. The sink fills in the file.
[[nodiscard]] Quote quote_of(const LogLine& line, std::string_view focus = {});

// A fact that this line states about its writer.
template <typename Fact>
[[nodiscard]] Fact stated_by(const LogLine& line) {
  return {.who = line.who, .quote = quote_of(line)};
}

class FactSink {
 public:
  explicit FactSink(std::string file) : file_(std::move(file)) {}

  void add(Member member);
  void add(Wait wait);
  void add(Progress progress);  // the first and the latest are kept
  void add(Accusation accusation);
  void add(Life life);
  // Gives the event if it is the first of its like, so that the caller can add its neighbouring lines.
  Event* add(Event event);
  // An empty value is ignored.
  void add_attribute(const LogLine& line, std::string_view key, std::string_view value);

  // The first lines of a file, and those that follow the end of a run, show where another was appended.
  void note_opening(const LogLine& line) { attempts_.note_opening(line); }
  [[nodiscard]] bool wants_line(std::int64_t number) const { return attempts_.wants_line(number); }
  void note_line(const LogLine& line);

  // For kinds of fact that bound themselves, such as series.
  [[nodiscard]] Digest& unbounded() { return facts_; }

  // Changes when the job starts again. Repeats are folded within one attempt only.
  [[nodiscard]] std::int64_t attempt() const { return attempt_; }

  // How many steps the file has shown so far.
  [[nodiscard]] std::int64_t steps() const { return steps_; }

  [[nodiscard]] Digest finish() &&;

 private:
  enum class Kind { kMember, kWait, kProgress, kAccusation, kLife, kEvent, kUnknownError, kAttribute };
  static constexpr std::size_t kKinds = static_cast<std::size_t>(Kind::kAttribute) + 1;
  // Where one writer's facts of one kind are, by their keys.
  using Share = std::map<std::string, std::size_t, std::less<>>;
  struct Restart {
    Attribute mark;
    std::int64_t steps_before = 0;
  };
  struct HashOfWho {
    std::size_t operator()(const Who& who) const;
  };

  template <typename Fact>
  std::pair<Fact*, bool> find_or_add(std::vector<Fact>& facts, Kind kind, const std::string& key, Fact& fact);
  void notice_restart(AttemptFinder::Sign sign, const Who& who, const Quote& quote);
  void drop_second_attempt();

  std::string file_;
  Digest facts_;
  AttemptFinder attempts_;
  Restart possible_;
  std::vector<Restart> restarts_;
  std::size_t doubts_ = 0;  // in this attempt
  std::unordered_map<Who, std::array<Share, kKinds>, HashOfWho> writers_;
  std::map<std::string, int> episodes_;
  std::size_t unranked_writers_ = 0;
  std::size_t unknown_errors_ = 0;
  std::int64_t steps_ = 0;
  std::optional<std::int64_t> latest_step_;
  std::int64_t attempt_ = 0;
  std::int64_t errors_turned_away_ = 0;
  std::int64_t facts_turned_away_ = 0;
};

}  // namespace faultline
