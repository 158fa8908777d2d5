// simulate-job FOLDER [SETTING=VALUE]...: writes a job's logs, and prints the true answer as JSON.
#include <fmt/core.h>

#include "base/json.h"
#include "sim/job/scenario.h"

int main(int argc, char** argv) {
  using namespace faultline;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.empty() || arguments[0].starts_with('-') || arguments[0].find('=') != std::string::npos) {
    fmt::print(stderr, "usage: simulate-job FOLDER [SETTING=VALUE]...\ndefaults: {}\n", describe(sim::Scenario()));
    return 2;
  }
  const Result<sim::Truth> truth =
      sim::parse_scenario(std::span(arguments).subspan(1)).and_then([&](const sim::Scenario& scenario) {
        return write_incident(scenario, arguments[0]);
      });
  if (!truth) {
    fmt::print(stderr, "{}", describe(truth.error()));
    return 2;
  }
  Json::Array categories;
  for (const Category category : truth->categories) categories.emplace_back(name_of(category));
  const Json answer = Json::Object{{"outcome", name_of(truth->outcome)},
                                   {"category", categories},
                                   {"nodes", Json::array_of(truth->nodes)},
                                   {"ranks", Json::array_of(truth->ranks)},
                                   {"missing_ranks", Json::array_of(truth->missing_ranks)}};
  fmt::print("{}\n", answer.dump());
}
