#include "incident.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "base/strings.h"

namespace faultline::testing {

std::string Answer::text() const {
  return fmt::format("{}, phase {}, {}, {} confidence, ranks [{}], nodes [{}]", outcome, phase, category, confidence,
                     format_ranges({ranks.begin(), ranks.end()}), join(std::vector(nodes.begin(), nodes.end()), " "));
}

Json diagnose(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), {"diagnose", "--format", "json", "--lang", "en"});
  const Finished finished = run_faultline(arguments, input);
  EXPECT_EQ(finished.status, 0) << finished.err;
  return parse_json(finished.out).value_or(Json());
}

Answer answer_of(const Json& report) {
  const Json& verdict = report["verdict"];
  Answer answer{.outcome = std::string(verdict["outcome"].string()),
                .phase = std::string(verdict["phase"].string()),
                .category = std::string(verdict["category"].string()),
                .confidence = std::string(verdict["confidence"].string())};
  for (const Json& culprit : verdict["culprits"].items()) {
    if (const auto rank = culprit["rank"].integer()) answer.ranks.insert(static_cast<int>(*rank));
    if (!culprit["node"].is_null()) answer.nodes.emplace(culprit["node"].string());
  }
  return answer;
}

Incident::Incident(const sim::Scenario& scenario)
    : truth(write_incident(scenario, folder()).value()), command("simulate-job logs " + describe(scenario)) {}

std::vector<std::string> Incident::files() const {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder())) {
    if (entry.is_regular_file()) paths.push_back(entry.path().string().substr(folder().size() + 1));
  }
  std::ranges::sort(paths);
  return paths;
}

std::set<std::string> Incident::nodes() const {
  std::set<std::string> names;
  for (const std::string& path : files()) {
    if (contains(path, "/")) names.emplace(before(path, "/"));
  }
  return names;
}

std::vector<sim::Scenario> draw_scenarios(int count, unsigned seed,
                                          const std::function<void(sim::Scenario&, int)>& adjust) {
  const char* sweep = std::getenv("FAULTLINE_SWEEP");
  count *= sweep == nullptr ? 1 : to_int(sweep).value_or(1);
  std::mt19937 random(seed);
  const auto one_of = [&](std::initializer_list<int> values) { return values.begin()[random() % values.size()]; };
  const auto any = [&]<Named E>(E& value) { value = static_cast<E>(random() % names_of(value).size()); };

  std::vector<sim::Scenario> scenarios;
  while (std::ssize(scenarios) < count) {
    sim::Scenario scenario{.seed = static_cast<std::int64_t>(random() % 100'000),
                           .tensor = one_of({1, 2, 2, 4}),
                           .data = one_of({1, 2, 2, 3}),
                           .pipeline = one_of({1, 2, 3}),
                           .per_node = one_of({2, 4, 4, 8}),
                           .verbose = random() % 2 == 0,
                           .dumps = random() % 3 == 0};
    any(scenario.library);
    any(scenario.release);
    any(scenario.launcher);
    any(scenario.fault);
    if (adjust) adjust(scenario, static_cast<int>(scenarios.size()));
    if (why_impossible(scenario).empty()) scenarios.push_back(scenario);
  }
  return scenarios;
}

std::vector<sim::Scenario> failed_jobs(int count, unsigned seed) {
  return draw_scenarios(count, seed, [](sim::Scenario& scenario, int number) {
    scenario.library = static_cast<sim::Library>(number % 2);
    if (scenario.launcher == sim::Launcher::kSlurm) scenario.launcher = sim::Launcher::kTorchrun;
    if (scenario.fault == sim::Fault::kNone || scenario.fault == sim::Fault::kTimeLimit)
      scenario.fault = sim::Fault::kHang;
  });
}

}  // namespace faultline::testing
