#include "live/collect/find/batch_script.h"

#include <algorithm>
#include <map>

#include "base/strings.h"

namespace faultline::collect {
namespace {

// Cuts a shell script into commands and their words, and fills in the variables that it knows.
class ScriptWords {
 public:
  using Variables = std::map<std::string, std::string, std::less<>>;
  ScriptWords(std::string_view script, Variables& variables) : rest_(script), variables_(variables) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  std::vector<std::string> next_command() {
    std::vector<std::string> words(1);
    char quote = 0;
    while (!rest_.empty()) {
      const char c = rest_.front();
      rest_.remove_prefix(1);
      if (c == '\\') {
        if (!consume(rest_, "\n") && !consume(rest_, "\r\n") && !rest_.starts_with('$')) words.back() += kUnknownPart;
      } else if (c == '$' || c == '`') {  // also in single quotes, whose text is mostly for another shell
        words.back() += c == '$' ? take_expansion() : take_output("`");
      } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
        // The argument of `sh -c` is a script itself.
        const bool opens_script = quote == 0 && words.size() > 1 && words[words.size() - 2] == "-c";
        quote = quote == 0 && !opens_script ? c : '\0';
      } else if (c == '\n' || (quote == 0 && (c == ';' || c == '|' || c == '&'))) {
        break;
      } else if (quote == 0 && c == '#' && words.back().empty()) {
        rest_.remove_prefix(before(rest_, "\n").size());
      } else if (quote == 0 && (c == ' ' || c == '\t' || c == '\r' || c == '>')) {
        if (c == '>') words.emplace_back(">");
        if (!words.back().empty()) words.emplace_back();
      } else {
        words.back() +=
            c == '~' && (words.back().empty() || words.back().ends_with('=')) ? variables_["HOME"] : std::string(1, c);
      }
      if (words.back().size() > kLongestWord) words.back() = kUnknownPart;
    }
    std::erase(words, "");
    return words;
  }

 private:
  static constexpr std::size_t kLongestWord = 4096;

  std::string take_output(std::string_view end) {
    const std::string_view command = before(rest_, end);
    rest_ = after(rest_, end);
    return command == "pwd"                                    ? variables_["PWD"]
           : command == "hostname" || command == "hostname -s" ? std::string(kNodeMark)
                                                               : std::string(1, kUnknownPart);
  }

  std::string take_expansion() {
    if (consume(rest_, "(")) return take_output(")");
    const bool braced = consume(rest_, "{");
    const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, is_word));
    rest_.remove_prefix(name.size());
    const std::string_view modifier = braced ? before(rest_, "}") : "";
    if (braced) rest_ = after(rest_, "}");
    const auto known = variables_.find(name);
    const bool has_default = modifier.starts_with(":-");
    if (known != variables_.end() && (modifier.empty() || has_default)) return known->second;
    return has_default && !contains(modifier, "$") ? std::string(modifier.substr(2)) : std::string(1, kUnknownPart);
  }

  std::string_view rest_;
  Variables& variables_;
};

// Slurm's patterns for file names, as sbatch(1) lists them.
std::string glob_of_output(std::string_view name, const SlurmJob& job) {
  std::string pattern;
  while (!name.empty()) {
    pattern += literal_glob(before(name, "%"));
    name = after(name, "%");
    const auto width = static_cast<std::size_t>(std::min<std::int64_t>(consume_number(name).value_or(0), 10));
    if (name.empty()) break;
    const char letter = name.front();
    name.remove_prefix(1);
    pattern += letter == 'j'   ? fmt::format("{:0>{}}", job.id, width)
               : letter == 'J' ? job.id + "*"
               : letter == 'x' ? literal_glob(job.name)
               : letter == 'N' ? job.batch_host
               : letter == '%' ? "%"
                               : "*";
  }
  return pattern;
}

}  // namespace

Places places_in_script(std::string_view script, const SlurmJob& job, const Account& user) {
  JobSettings settings(job.folder);
  const std::string node(kNodeMark);
  ScriptWords::Variables variables = {{"SLURM_JOB_ID", job.id},     {"SLURM_JOBID", job.id},
                                      {"SLURM_JOB_NAME", job.name}, {"SLURM_SUBMIT_DIR", job.folder},
                                      {"SLURMD_NODENAME", node},    {"HOSTNAME", node},
                                      {"PWD", job.folder},          {"HOME", user.home}};
  if (!user.name.empty()) variables["USER"] = user.name;
  for (ScriptWords reader(script, variables); !reader.at_end();) {
    const std::vector<std::string> words = reader.next_command();
    if (words.size() == 2 && words[0] == "cd") settings.folder = absolute_path(words[1], settings.folder);
    variables["PWD"] = settings.folder;
    for (const std::string& word : words) {
      const std::string_view name = before(word, "=");
      if (name.size() == word.size() || !std::ranges::all_of(name, is_word)) continue;
      settings.read_variable(name, variables[std::string(name)] = after(word, "="));
    }
    settings.read_command(words);
  }
  std::erase_if(settings.places,
                [](const LogPlace& place) { return place.pattern.find(kUnknownPart) != std::string::npos; });
  return std::move(settings.places);
}

Places places_of_job(const SlurmJob& job) {
  Places places = places_in_script(job.script, job, account_of(job.uid));
  for (const std::string& output : job.outputs) places.insert({LogKind::kOutput, glob_of_output(output, job)});
  // The steps' own output files mostly have the job's id in their names.
  for (const char* pattern : {"/*[!0-9]{}.out", "/*[!0-9]{}.err", "/*[!0-9]{}.log", "/*[!0-9]{}[-_.]*.out",
                              "/*[!0-9]{}[-_.]*.err", "/*[!0-9]{}[-_.]*.log"}) {
    if (!job.folder.empty())
      places.insert({LogKind::kJob, literal_glob(job.folder) + fmt::format(fmt::runtime(pattern), job.id)});
  }
  return places;
}

}  // namespace faultline::collect
