#include <fmt/core.h>

#include <algorithm>

#include "ascend_fd/entity_check.h"
#include "ascend_fd/settings.h"
#include "base/time.h"

namespace faultline::ascend_fd {
namespace {

constexpr std::size_t kMostCustomLogs = 10;
constexpr std::size_t kLongestGlob = 4096;

Json::Object default_config() {
  return {{"enable_model_asrt", false},
          {"train_log_size", 1 << 20},
          {"custom_parse_file", Json::Array()},
          {"timezone_config", Json::Object{{"lcne", false}, {"mindie", false}}}};
}

bool is_custom_log(const Json& log) {
  const Json& format = log["log_time_format"];
  return is_text_up_to(log["file_path_glob"], kLongestGlob) && is_word_list(log["source_file"], kMostCustomLogs) &&
         (format.is_null() ||
          (format.kind() == Json::Kind::kString && unknown_time_field(std::string(format.string())).empty()));
}

// Empty if the value will do.
std::string what_setting_needs(std::string_view key, const Json& value) {
  if (key == "enable_model_asrt") return value.boolean() ? "" : "true or false";
  if (key == "train_log_size") return value.integer() > 0 ? "" : "a number of bytes above 0";
  if (key == "timezone_config") {
    const bool fits = value.kind() == Json::Kind::kObject && std::ranges::all_of(value.members(), [](const auto& one) {
                        return (one.first == "lcne" || one.first == "mindie") && one.second.boolean().has_value();
                      });
    return fits ? "" : "an object with lcne and mindie, each true or false";
  }
  if (key != "custom_parse_file") return "to go, as there is no such setting";
  const bool fits = value.kind() == Json::Kind::kArray && value.items().size() <= kMostCustomLogs &&
                    std::ranges::all_of(value.items(), is_custom_log);
  return fits ? ""
              : fmt::format(
                    "up to {} objects with file_path_glob, a list source_file, and a log_time_format made of "
                    "%Y %m %d %H %M %S %f",
                    kMostCustomLogs);
}

Result<void> check_settings(const Json& config, const std::string& path, Remarks& remarks) {
  for (const auto& [key, value] : config.members()) {
    if (const std::string need = what_setting_needs(key, value); !need.empty())
      return fail({.where = path, .what = fmt::format("{} needs {}", key, need)});
  }
  const Json& zones = config["timezone_config"];
  if (zones["lcne"].boolean() == true || zones["mindie"].boolean() == true)
    remarks.warnings.emplace_back("timezone_config has no effect: times are taken as the logs write them");
  return {};
}

}  // namespace

Result<Json> load_config(const Home& home) {
  return home.load(kConfigFile).map([](const Json& stored) {
    Json::Object config = default_config();
    for (const auto& [key, value] : stored.members()) put(config, key, value);
    return Json(config);
  });
}

Result<void> update_config(const Home& home, const std::string& path, Remarks& remarks) {
  const Result<Json> changes = read_json_object(path);
  if (!changes) return fail(changes.error());
  if (Result<void> valid = check_settings(*changes, path, remarks); !valid) return valid;
  const Result<Descriptor> lock = home.lock();
  if (!lock) return fail(lock.error());
  return load_config(home).and_then([&](const Json& stored) {
    Json::Object config = stored.members();
    for (const auto& [key, value] : changes->members()) put(config, key, value);
    return home.store(kConfigFile, config);
  });
}

Result<void> check_config(const Home& home, Remarks& remarks) {
  return load_config(home).and_then(
      [&](const Json& config) { return check_settings(config, home.path(kConfigFile), remarks); });
}

}  // namespace faultline::ascend_fd
