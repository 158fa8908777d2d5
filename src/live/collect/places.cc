#include "live/collect/places.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/kernel_files.h"
#include "base/process/run.h"
#include "base/sequences.h"
#include "base/strings.h"
#include "live/net/launch.h"

namespace faultline::collect {
namespace {

struct LogVariable {
  const char* name;
  LogKind kind;
  const char* ending;
};

constexpr std::array<LogVariable, 10> kLogVariables = {{
    {"ASCEND_PROCESS_LOG_PATH", LogKind::kCann, ""},
    {"ASCEND_WORK_PATH", LogKind::kCann, "/log"},
    {"MINDIE_LOG_PATH", LogKind::kJob, ""},
    {"GLOG_log_dir", LogKind::kJob, ""},
    {"PET_LOG_DIR", LogKind::kJob, ""},
    {"NCCL_DEBUG_FILE", LogKind::kJob, ""},
    {"TORCH_FR_DUMP_TEMP_FILE", LogKind::kJob, "[0-9]*"},
    {"TORCH_NCCL_DEBUG_INFO_TEMP_FILE", LogKind::kJob, "[0-9]*"},
    {"TORCH_HCCL_DEBUG_INFO_TEMP_FILE", LogKind::kJob, "[0-9]*"},
    {"TORCHELASTIC_ERROR_FILE", LogKind::kJob, ""},
}};

// Stands in a script's word for what only running it would tell.
constexpr char kUnknownPart = '\1';

// Adds the places that one process, or one script, names.
class Settings {
 public:
  Settings(Places& places, std::string folder) : places_(places), folder_(std::move(folder)) {}

  void read_variable(std::string_view name, std::string_view value) {
    for (const LogVariable& variable : kLogVariables) {
      if (name != variable.name) continue;
      std::string path(value);
      if (name == "NCCL_DEBUG_FILE") path = replace_all(path, "%h", kNodeMark);
      if (name == "TORCHELASTIC_ERROR_FILE") {  // LOG_DIR/RUN/attempt_N/LOCAL_RANK/error.json
        if (!contains(path, "/attempt_")) continue;
        path.resize(path.rfind("/attempt_"));
      }
      add(variable.kind, path, variable.ending);
    }
  }

  void read_command(const std::vector<std::string>& words) {
    bool of_faultline = false;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string_view option = before(words[i], "=");
      const std::string_view next = i + 1 < words.size() ? std::string_view(words[i + 1]) : "";
      const std::string_view value = contains(words[i], "=") ? after(words[i], "=") : next;
      if (base_name(option) == "faultline") of_faultline = next == "run" || next == "record";
      if (option == "--") of_faultline = false;
      if (option == "--log-dir" || option == "--log_dir" || option == "--output-filename") add(LogKind::kJob, value);
      if (of_faultline && (option == "--out" || option == "-o" || option == "--output")) {
        add(LogKind::kJob, value, "/{node}");
      }
      const bool is_log = next.ends_with(".log") || next.ends_with(".out") || next.ends_with(".err");
      if (is_log && (option == ">" || option == "tee" || option == "-a")) add(LogKind::kJob, next);
    }
  }

  void add(LogKind kind, std::string_view path, std::string_view ending = {}) {
    if (path.empty() || path.find(kUnknownPart) != std::string_view::npos || path.starts_with("/dev/std")) return;
    const std::string whole = absolute_path(path, folder_);
    // The working folder holds code and data, and a prefix such as "dumps/" means the files inside.
    if (ending.empty() && (whole == folder_ || whole == "/")) return;
    const std::string pattern = literal_glob(whole) + (path.ends_with('/') && ending.starts_with('[') ? "/" : "");
    places_.insert({kind, replace_all(pattern, "%p", "[0-9]*") + std::string(ending)});
  }

  void change_folder(std::string_view to) { folder_ = absolute_path(to, folder_); }
  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  Places& places_;
  std::string folder_;
};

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

std::string link_target(const std::string& link) {
  std::error_code error;
  return std::filesystem::read_symlink(link, error).string();
}

void read_process(const std::string& folder, const std::vector<std::string_view>& variables, Places& places) {
  Settings settings(places, link_target(folder + "/cwd"));
  for (const std::string_view entry : variables) {
    settings.read_variable(before(entry, "="), after(entry, "="));
    if (entry.starts_with("HOME=/")) settings.add(LogKind::kCann, after(entry, "="), "/ascend/log");
  }
  const std::string command = read_kernel_file(folder + "/cmdline");
  const std::vector<std::string_view> words = split(command, '\0');
  settings.read_command({words.begin(), words.end()});
  for (const char* stream : {"/fd/1", "/fd/2"}) {
    const std::string file = link_target(folder + stream);
    struct stat status{};
    if (file.starts_with('/') && ::stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      settings.add(LogKind::kJob, file);
    }
  }
}

}  // namespace

std::string literal_glob(std::string_view path) {
  std::string pattern;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string absolute_path(std::string_view path, std::string_view folder) {
  std::error_code error;
  const std::filesystem::path start = folder.empty() ? std::filesystem::current_path(error) : folder;
  std::string whole = (start / path).lexically_normal().string();
  if (whole.size() > 1 && whole.ends_with('/')) whole.pop_back();
  return whole;
}

Account account_of(std::optional<int> uid) {
  const auto own = static_cast<int>(::geteuid());
  const int wanted = uid.value_or(own);
  Account account;
  const auto find_in = [&](std::string_view passwd) {
    for (const std::string_view line : split(passwd, '\n')) {
      const std::vector<std::string_view> cells = split(line, ':');
      if (account.name.empty() && cells.size() > 5 && to_int(cells[2]) == wanted)
        account = {std::string(cells[0]), std::string(cells[5])};
    }
  };
  find_in(read_kernel_file("/etc/passwd"));
  // A static program cannot load the modules that know a directory's users.
  if (account.name.empty()) {
    find_in(run_program({.command = {"getent", "passwd", std::to_string(wanted)}, .time_limit = 5 * kSecond})
                .value_or(Output{})
                .out);
  }
  if (wanted == own) account.home = net::process_environment("HOME").value_or(account.home);
  return account;
}

Places default_places(const std::string& home, const std::string& root) {
  Places places;
  const auto add = [&](LogKind kind, const std::string& start, std::initializer_list<const char*> patterns) {
    for (const char* pattern : patterns) places.insert({kind, literal_glob(start) + pattern});
  };
  if (!home.empty()) {
    add(LogKind::kCann, home, {"/ascend/log"});
    add(LogKind::kJob, home, {"/mindie/log", "/atb/log", "/.cache/torch/*_trace_rank_[0-9]*"});
  }
  add(LogKind::kScratch, root, {"/tmp/torchelastic_*", "/tmp/*_trace_rank_[0-9]*", "/tmp/ray/session_2*/logs"});
  add(LogKind::kHost, root,
      {"/var/log/messages*", "/var/log/syslog*", "/var/log/sysmonitor.log*", "/var/crash/*/vmcore[-_]dmesg.txt"});
  add(LogKind::kDevice, root, {"/var/log/npu/slog", "/var/log/npu/hisi_logs"});
  add(LogKind::kCluster, root, {"/var/log/mindx-dl/*", "/var/log/ascend-docker-runtime"});
  return places;
}

Places places_in_own_environment() {
  Places places;
  Settings settings(places, absolute_path("."));
  for (const LogVariable& variable : kLogVariables) {
    settings.read_variable(variable.name, net::process_environment(variable.name).value_or(""));
  }
  return places;
}

Places places_in_script(std::string_view script, const SlurmJob& job, const Account& user) {
  Places places;
  Settings settings(places, job.folder);
  const std::string node(kNodeMark);
  ScriptWords::Variables variables = {{"SLURM_JOB_ID", job.id},     {"SLURM_JOBID", job.id},
                                      {"SLURM_JOB_NAME", job.name}, {"SLURM_SUBMIT_DIR", job.folder},
                                      {"SLURMD_NODENAME", node},    {"HOSTNAME", node},
                                      {"PWD", job.folder},          {"HOME", user.home}};
  if (!user.name.empty()) variables["USER"] = user.name;
  for (ScriptWords reader(script, variables); !reader.at_end();) {
    const std::vector<std::string> words = reader.next_command();
    if (words.size() == 2 && words[0] == "cd") settings.change_folder(words[1]);
    variables["PWD"] = settings.folder();
    for (const std::string& word : words) {
      const std::string_view name = before(word, "=");
      if (name.size() == word.size() || !std::ranges::all_of(name, is_word)) continue;
      settings.read_variable(name, variables[std::string(name)] = after(word, "="));
    }
    settings.read_command(words);
  }
  std::erase_if(places, [](const LogPlace& place) { return place.pattern.find(kUnknownPart) != std::string::npos; });
  return places;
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

LiveProcesses look_at_processes(const std::string& job_id, const std::string& node, const std::string& root) {
  LiveProcesses found;
  for (const std::string& name : names_in(root + "/proc")) {
    const std::optional<int> pid = to_int(name);
    if (!pid || *pid == ::getpid()) continue;
    const std::string folder = fmt::format("{}/proc/{}", root, name);
    const std::string environment = read_kernel_file(folder + "/environ");
    const std::vector<std::string_view> variables = split(environment, '\0');
    const auto value_of = [&](std::string_view start) {
      const auto entry = std::ranges::find_if(variables, [&](std::string_view one) { return one.starts_with(start); });
      return entry == variables.end() ? std::string_view() : entry->substr(start.size());
    };
    const std::string_view job = value_of("SLURM_JOB_ID=");
    const bool has_rank =
        std::ranges::any_of(std::array{"RANK=", "RANK_ID=", "OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "SLURM_PROCID="},
                            [&](const char* start) { return !value_of(start).empty(); });
    const std::string_view its_node = value_of("SLURMD_NODENAME=");
    // Several of Slurm's nodes can share a kernel, and its collection steps are no part of the job.
    if (job_id.empty() ? !has_rank : job.empty() || (!its_node.empty() && its_node != node)) continue;
    if (!value_of("FAULTLINE_COLLECTING=").empty()) continue;
    const std::string status = read_kernel_file(folder + "/status");
    const std::vector<std::string_view> ids = split_words(before(after(status, "\nNSpid:"), "\n"));
    const bool is_ours = job_id.empty() || job == job_id;
    (is_ours ? found.of_job : found.of_other_jobs).insert(ids.empty() ? *pid : to_int(ids.back()).value_or(*pid));
    if (is_ours) read_process(folder, variables, found.places);
  }
  return found;
}

}  // namespace faultline::collect
