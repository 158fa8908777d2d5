#include "read/lines/prefixes.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/strings.h"
#include "base/time.h"

namespace faultline {
namespace {

constexpr std::size_t kLongestPrefix = 300;

std::optional<int> take_below(std::string_view& text, std::int64_t limit) {
  std::string_view rest = text;
  const std::optional<std::int64_t> number = consume_number(rest);
  if (!number || *number >= limit) return std::nullopt;
  text = rest;
  return static_cast<int>(*number);
}

// "run/train.log:12:", "run/train.log-13-", "run/train.log:" or "12:[".
bool grep(std::string_view& text, Who& /*who*/) {
  if (std::string_view rest = text; consume_number(rest) && (rest.starts_with(":[") || rest.starts_with("-["))) {
    text = rest.substr(1);
    return true;
  }
  const std::string_view word = before(text.substr(0, kLongestPrefix), " ");
  for (const std::string_view ending : {".log", ".txt", ".out", ".err"}) {
    const std::size_t at = word.find(ending);
    if (at == std::string_view::npos || word[0] == '[') continue;
    std::string_view rest = text.substr(at + ending.size());
    if (rest.empty() || (rest[0] != ':' && rest[0] != '-')) continue;
    const std::string_view separator = rest.substr(0, 1);
    rest.remove_prefix(1);
    if (std::string_view numbered = rest; consume_number(numbered) && consume(numbered, separator)) {
      rest = numbered;
    } else if (separator == "-" && !rest.starts_with('[')) {
      continue;
    }
    text = rest;
    return true;
  }
  return false;
}

// The container runtime's stamp is in UTC while the job's own are local, so it is passed over.
bool container_stamp(std::string_view& text, Who& /*who*/) {
  if (text.size() < 21 || text[10] != 'T' || !consume_time(text)) return false;
  const bool is_utc = *(text.data() - 1) == 'Z';
  if (consume(text, " stdout F") || consume(text, " stderr F") || consume(text, " stdout P") ||
      consume(text, " stderr P") || is_utc) {
    consume(text, " ");
    return true;
  }
  return false;
}

// PyTorch's "[rank4]: " gives the global rank; torchrun's "[default1]:" a role and the local rank.
bool torch(std::string_view& text, Who& who) {
  if (!consume(text, "[")) return false;
  const auto letters = std::find_if(text.begin(), text.end(), [](char c) { return !is_letter(c) && c != '_'; });
  const std::string_view role = text.substr(0, letters - text.begin());
  text.remove_prefix(role.size());
  const std::optional<int> number = take_rank(text);
  if (role.empty() || !number || !consume(text, "]:")) return false;
  (role == "rank" ? who.rank : who.local_rank) = number;
  if (role == "rank") consume(text, " ");
  return true;
}

// Open MPI's "[1,5]<stdout>:", which release 5 follows with a blank and may write as "[prterun-n1-77@1,5]" or
// "[1,5][n1:4411]"; and MPICH's "[5] ".
bool mpi(std::string_view& text, Who& who) {
  if (!consume(text, "[")) return false;
  if (text.starts_with("prterun-") || text.starts_with("mpi")) text = after(text, "@");
  std::optional<int> task = take_rank(text);
  if (task && consume(text, ",")) {
    task = take_rank(text);
    if (text.starts_with("][")) text.remove_prefix(std::min(text.find(']', 1), text.size()));
    if (!task || !(consume(text, "]<stdout>:") || consume(text, "]<stderr>:"))) return false;
    // Python indents by two, so an odd blank is the tag's.
    if (std::min(text.find_first_not_of(' '), text.size()) % 2 == 1) text.remove_prefix(1);
  } else if (!task || !consume(text, "] ") || text.starts_with("is setting up")) {
    return false;
  }
  who.task = task;
  return true;
}

// `srun -l` pads its label with blanks.
bool slurm(std::string_view& text, Who& who) {
  for (int blanks = 0; blanks < 5 && consume(text, " "); ++blanks) {
  }
  const std::optional<int> task = take_rank(text);
  if (who.task || who.rank || !task || !consume(text, ":") || !(text.empty() || consume(text, " "))) return false;
  who.task = task;
  return true;
}

// PALS's "x3001c0s1b0n0.example 17: ", for a host that is named by its place in a Cray.
bool pals(std::string_view& text, Who& who) {
  const std::string_view host = before(text.substr(0, kLongestPrefix), " ");
  const bool is_cray = host.size() > 8 && (host.starts_with("nid") || host[0] == 'x') && is_digit(host[3]);
  if (!is_cray || who != Who{}) return false;
  text.remove_prefix(host.size());
  const std::optional<int> task = consume(text, " ") ? take_rank(text) : std::nullopt;
  if (!task || !consume(text, ": ")) return false;
  who = {.host = std::string(host), .task = task};
  return true;
}

bool pod(std::string_view& text, Who& who) {
  const std::size_t end = text.substr(0, kLongestPrefix).find("] ");
  if (!text.starts_with("[pod/") || end == std::string_view::npos) return false;
  who.host = before(text.substr(5, end - 5), "/");
  text.remove_prefix(end + 2);
  return true;
}

// Ray's and vLLM's "(Name rank=1 pid=7310, ip=10.0.0.2) ".
bool actor(std::string_view& text, Who& who) {
  if (!text.starts_with('(')) return false;
  const std::string_view inside = before(text.substr(0, kLongestPrefix), ")");
  std::string_view digits = after(inside, "pid=");
  const std::optional<int> pid = take_pid(digits);
  if (!pid || inside.size() == text.size()) return false;
  who.pid = pid;
  if (consume(digits, ", ip=")) who.host = digits;
  // Within a data-parallel engine or a pipeline stage, the tensor rank is not the global one.
  if (!contains(inside, "DP") && !contains(inside, "PP")) {
    for (const std::string_view mark : {" rank=", "Worker_TP", "Worker TP"}) {
      digits = after(inside, mark);
      if (const std::optional<int> rank = take_rank(digits)) who.rank = rank;
    }
  }
  text.remove_prefix(inside.size() + 1);
  consume(text, " ");
  return true;
}

// pdsh's "worker-1: ", and Slurm's "slurmstepd-worker-1: ". A host has a digit and starts in lower case, which tells it
// from "EI0002: " or "python: ". One that starts with a digit is an address or a container's id, and "37.463s" is none.
bool pdsh(std::string_view& text, Who& who) {
  if (text.empty() || (text[0] >= 'A' && text[0] <= 'Z')) return false;
  const bool is_slurm = consume(text, "slurmstepd-");
  const auto end = std::find_if(text.begin(), text.end(), [](char c) { return !is_word(c) && c != '-' && c != '.'; });
  const std::string_view name = text.substr(0, end - text.begin());
  text.remove_prefix(name.size());
  if (!consume(text, ": ") || name.empty() || name.size() > 64) return false;
  const bool is_id = std::ranges::count(name, '.') == 3 || (name.size() == 12 && to_hex(name));
  if (!is_slurm && (who != Who{} || (is_digit(name[0]) ? !is_id : std::ranges::none_of(name, is_digit)) ||
                    name.starts_with("python") || name.starts_with("c10") || name.ends_with(".py") ||
                    name.ends_with(".sh") || contains(name, "Error") || contains(name, "Exception"))) {
    return false;
  }
  who.host = name;
  return true;
}

}  // namespace

std::optional<int> take_rank(std::string_view& text) { return take_below(text, kMaxRanks); }

std::optional<int> take_pid(std::string_view& text) { return take_below(text, std::numeric_limits<int>::max()); }

void peel_prefixes(std::string_view& text, Who& who) {
  constexpr std::array kPeelers = {torch, actor, slurm, mpi, pals, pod, container_stamp, pdsh};
  constexpr int kDeepestStack = 8;
  grep(text, who);
  for (int depth = 0; depth < kDeepestStack; ++depth) {
    const bool peeled = std::any_of(kPeelers.begin(), kPeelers.end(), [&](const auto peel) {
      std::string_view rest = text;
      if (!peel(rest, who)) return false;
      text = rest;
      return true;
    });
    if (!peeled) return;
  }
}

}  // namespace faultline
