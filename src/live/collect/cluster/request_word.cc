#include "live/collect/cluster/request_word.h"

#include <algorithm>

#include "base/json.h"
#include "live/collect/cluster/wire.h"

namespace faultline::collect {
namespace {

constexpr std::string_view kRequestSchema = "faultline.request/1";

template <typename Strings>
Strings strings_in(const Json& array) {
  Strings strings;
  for (const Json& item : array.items()) strings.insert(strings.end(), std::string(item.string()));
  return strings;
}

}  // namespace

std::string encode_request(const Request& request) {
  Json::Array places;
  Json::Array readers;
  for (const LogPlace& place : request.places) {
    places.emplace_back(Json::Array{name_of(place.kind), place.pattern});
    readers.emplace_back(place.reader);
  }
  Json::Object aliases;
  for (const auto& [node, others] : request.aliases) aliases.emplace_back(node, Json::array_of(others));
  const JobScope& scope = request.scope;
  const Json json = Json::Object{{"schema", kRequestSchema},
                                 {"part", name_of(request.part)},
                                 {"job", request.job_id},
                                 {"since", scope.window.since},
                                 {"until", scope.window.until},
                                 {"one_job", scope.is_one_job},
                                 {"spares_named", scope.spares_named},
                                 {"uid", scope.uid},
                                 {"places", places},
                                 {"readers", readers},
                                 {"time_limit", request.time_limit},
                                 {"gatherers_places", Json::array_of(request.gatherers_places)},
                                 {"aliases", aliases},
                                 {"taken", Json::array_of(request.taken)},
                                 {"rules", Json::array_of(request.rule_files)}};
  return to_base64(gzip(json.dump()));
}

Result<Request> decode_request(std::string_view word) {
  const Json json = parse_json(gunzip(from_base64(word).value_or(""))).value_or(Json());
  const std::optional<Part> part = from_name<Part>(json["part"].string());
  if (json["schema"].string() != kRequestSchema || !part)
    return fail({.what = "this faultline cannot read the request"});
  const auto instant = [&](const char* key) { return std::clamp<Instant>(json[key].integer().value_or(0), 0, kNever); };
  Request request{.part = *part,
                  .job_id = std::string(json["job"].string()),
                  .scope = {.window = {instant("since"), instant("until")},
                            .is_one_job = json["one_job"].boolean().value_or(false),
                            .spares_named = json["spares_named"].boolean().value_or(false)},
                  .time_limit = std::clamp(instant("time_limit"), kSecond, kDay),
                  .gatherers_places = strings_in<std::set<std::string>>(json["gatherers_places"]),
                  .taken = strings_in<std::set<std::string>>(json["taken"]),
                  .rule_files = strings_in<std::vector<std::string>>(json["rules"])};
  if (const std::optional<std::int64_t> uid = json["uid"].integer()) request.scope.uid = static_cast<int>(*uid);
  const auto& readers = json["readers"].items();
  for (std::size_t i = 0; const Json& place : json["places"].items()) {
    const auto reader = static_cast<int>(i < readers.size() ? readers[i++].integer().value_or(kJobsUser) : kJobsUser);
    const auto kind = place.items().size() == 2 ? from_name<LogKind>(place.items()[0].string()) : std::nullopt;
    if (kind) request.places.insert({*kind, std::string(place.items()[1].string()), reader});
  }
  for (const auto& [node, others] : json["aliases"].members()) {
    request.aliases[node] = strings_in<std::vector<std::string>>(others);
  }
  return request;
}

}  // namespace faultline::collect
