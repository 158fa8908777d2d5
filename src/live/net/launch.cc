#include "live/net/launch.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <initializer_list>

#include "base/hosts.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "live/net/user_key.h"
#include "live/net/wire.h"

namespace faultline::net {
namespace {

// Below the ports that torchrun and the kernel hand out.
constexpr std::uint16_t kFirstDefaultPort = 20000;
constexpr std::uint16_t kDefaultPorts = 9000;

struct Launcher {
  const char* rank;
  const char* size;
  const char* local_size;
};

// Innermost first: mpirun inside an allocation inherits Slurm's variables, which then count its daemons.
constexpr std::array<Launcher, 4> kLaunchers = {{
    {"RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
    // The step's own numbers: a batch script, and a step of another shape, inherit the job's.
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE"},
}};

std::optional<std::string> first_set(const Environment& environment, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (auto value = environment(name)) return value;
  }
  return std::nullopt;
}

Result<int> number_in(const Environment& environment, const char* name, int low, int high) {
  const std::string text = environment(name).value_or("");
  const std::optional<int> value = to_int(text);
  if (value && *value >= low && *value <= high) return *value;
  return fail({.where = name, .what = fmt::format("'{}' is not a number from {} to {}", text, low, high)});
}

// Only what every rank of the job sees alike.
std::string job_of(const Environment& environment, std::string_view rank_variable) {
  const auto value = [&](const char* name) { return environment(name).value_or(""); };
  if (rank_variable == "RANK") {
    const std::string id = value("TORCHELASTIC_RUN_ID");
    return id.empty() || id == "none" ? "port-" + value("MASTER_PORT") : id;
  }
  if (rank_variable == "OMPI_COMM_WORLD_RANK") {
    return first_set(environment, {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid"}).value_or("mpi");
  }
  if (rank_variable == "PMI_RANK" && environment("MPI_LOCALRANKID")) return "mpi" + value("SLURM_JOB_ID");
  return fmt::format("{}.{}", value("SLURM_JOB_ID"), value("SLURM_STEP_ID"));
}

std::optional<std::string> seed_host_of(const Environment& environment, const Launcher& launcher, int size) {
  if (size == 1 || to_int(environment(launcher.local_size).value_or("")) == size) return "127.0.0.1";
  const std::string_view rank_variable = launcher.rank;
  if (rank_variable == "RANK" && environment("MASTER_ADDR")) return environment("MASTER_ADDR");
  const bool by_mpirun = rank_variable.starts_with("OMPI") || environment("MPI_LOCALRANKID");
  const auto list = by_mpirun ? environment("SLURM_JOB_NODELIST")
                              : first_set(environment, {"SLURM_STEP_NODELIST", "SLURM_JOB_NODELIST"});
  const auto hosts = expand_hosts(list.value_or(""));
  return hosts ? hosts->front() : environment("MASTER_ADDR");
}

bool is_node_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestNodeName && name != "." && name != ".." && !contains(name, "/") &&
         printable(name) == name;
}

bool names_loopback(std::string_view host) { return host == "localhost" || host == "::1" || host.starts_with("127."); }

}  // namespace

Key Launch::key(std::string_view use) const { return {secret, Writer().text(purpose).text(job).text(use).bytes()}; }

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Result<Seed> parse_seed(std::string_view text, std::uint16_t default_port) {
  if (contains(text, "/")) return Seed{.file = std::string(text)};
  std::string_view host = text;
  std::optional<int> port = default_port;
  if (text.starts_with('[')) {
    host = before(text.substr(1), "]");
    if (!text.ends_with(']')) port = to_int(after(text, "]:"));
  } else if (std::ranges::count(text, ':') == 1) {
    host = before(text, ":");
    port = to_int(after(text, ":"));
  }
  if (host.empty() || !port || *port < 1 || *port > 65535) {
    return fail({.where = "--seed",
                 .what = fmt::format("'{}' is neither HOST:PORT nor a path", text),
                 .hint = "name the host of rank 0, or a file in a folder that all nodes share"});
  }
  return Seed{.host = std::string(host), .port = static_cast<std::uint16_t>(*port)};
}

Result<Launch> read_launch(const LaunchOptions& options, std::string_view purpose, const Environment& environment) {
  Launch launch{.purpose = std::string(purpose)};
  launch.node = options.node.value_or(environment("SLURMD_NODENAME").value_or(host_name()));
  if (!is_node_name(launch.node)) {
    return fail({.where = "--node",
                 .what = fmt::format("'{}' cannot name a node", shorten(launch.node, kLongestNodeName)),
                 .why = fmt::format("a name has 1 to {} bytes, and no '/' or control character", kLongestNodeName)});
  }

  std::optional<std::string> seed_host = "127.0.0.1";
  launch.job = fmt::format("pid-{}", getpid());
  const auto launcher = std::ranges::find_if(
      kLaunchers, [&](const Launcher& known) { return environment(known.rank) && environment(known.size); });
  if (launcher != kLaunchers.end()) {
    const Result<int> size = number_in(environment, launcher->size, 1, kLargestJob);
    if (!size) return fail(size.error());
    const Result<int> rank = number_in(environment, launcher->rank, 0, *size - 1);
    if (!rank) return fail(rank.error());
    launch.rank = *rank;
    launch.size = *size;
    if (*size > 1) launch.job = job_of(environment, launcher->rank);
    seed_host = seed_host_of(environment, *launcher, *size);
  }
  if (options.job) launch.job = *options.job;
  const auto restarts = first_set(environment, {"TORCHELASTIC_RESTART_COUNT", "SLURM_RESTART_COUNT"});
  launch.attempt = std::max(0, to_int(restarts.value_or("")).value_or(0));

  if (!options.seed && !seed_host) {
    return fail({.what = "the launcher does not say where rank 0 runs",
                 .hint = "give --seed HOST:PORT with the host of rank 0, or --seed FILE in a shared folder"});
  }
  const std::uint16_t port = kFirstDefaultPort + stable_hash(launch.job, stable_hash(purpose)) % kDefaultPorts;
  Result<Seed> seed = parse_seed(options.seed ? *options.seed : *seed_host, port);
  if (!seed) return fail(seed.error());
  launch.seed = std::move(*seed);

  const auto secret_file = options.secret_file ? options.secret_file : environment("FAULTLINE_SECRET_FILE");
  Result<std::string> secret = load_secret(secret_file, environment("FAULTLINE_SECRET"));
  if (!secret) return fail(secret.error());
  launch.secret = std::move(*secret);
  // MASTER_ADDR is often "localhost" on the first node alone, so it does not show that the job has one node.
  const bool one_machine =
      names_loopback(launch.seed.host) && (options.seed || seed_host != environment("MASTER_ADDR"));
  launch.scope = launch.secret.empty() || one_machine ? Scope::kLoopback : Scope::kEverywhere;
  if (!launch.secret.empty()) return launch;

  const std::string own_folder = fmt::format("faultline-{}", geteuid());
  const Result<std::string> key =
      user_key(std::array{KeyPlace{environment("XDG_STATE_HOME").value_or(""), "faultline"},
                          KeyPlace{environment("HOME").value_or(""), ".local/state/faultline"},
                          KeyPlace{"/tmp", own_folder}, KeyPlace{"/dev/shm", own_folder}});
  if (!key && launch.size > 1) return fail(key.error());
  launch.secret = key ? *key : random_secret();
  return launch;
}

}  // namespace faultline::net
