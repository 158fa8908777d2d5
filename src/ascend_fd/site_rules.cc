#include "ascend_fd/site_rules.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "ascend_fd/entities.h"
#include "ascend_fd/settings.h"
#include "base/environment.h"
#include "base/strings.h"
#include "knowledge/import.h"
#include "knowledge/rule_writer.h"
#include "read/ascend_fd/catalogue_codes.h"

namespace faultline::ascend_fd {
namespace {

constexpr const char* kEntityKey = "ascend-fd.entity";  // its value is {CODE: entity}
constexpr const char* kCannHeader = R"(\[[A-Z]+\] ?\w+\(-?\d+,)";

// Takes out each plain link to a built-in code, and gives the rules that those lead to, by the code that they leave.
std::map<std::string, std::vector<std::string>, std::less<>> take_built_in_links(Json::Object& entities) {
  std::map<std::string, std::vector<std::string>, std::less<>> targets;
  for (auto& [code, entity] : entities) {
    Json::Array links;
    for (const Json& link : entity["rule"].items()) {
      std::vector<std::string>& rules = targets[code];
      const std::size_t earlier = rules.size();
      for (const CatalogueCode& known : catalogue_codes()) {
        if (known.code == link["dst_code"].string() && link["expression"].string().empty())
          rules.emplace_back(known.rule);
      }
      if (rules.size() == earlier) links.push_back(link);
    }
    Json::Object members = entity.members();
    put(members, "rule", std::move(links));
    entity = std::move(members);
  }
  return targets;
}

// The same entities may also be among the user's rules, by way of `rules import`.
void give_own_ids(Rule& rule) {
  const auto rename = [](std::string& id) {
    if (std::string_view rest = id; consume(rest, "imported.")) id = fmt::format("entity.{}", rest);
  };
  rename(rule.id);
  std::ranges::for_each(rule.meaning.causes, rename);
  for (auto& [code, row] : rule.table) std::ranges::for_each(row.causes, rename);
}

Result<RuleSet> convert_site(const Site& site, Remarks& remarks) {
  const Result<Knowledge> built_in = Knowledge::load();
  if (!built_in) return fail(built_in.error());
  const auto convert = [&](const Json& file) {
    Imported imported = import_ascend_fd(file, *built_in).value_or(Imported());
    for (const std::string& loss : imported.not_converted) remarks.warnings.push_back("not used: " + loss);
    remarks.warnings.insert(remarks.warnings.end(), imported.in_part.begin(), imported.in_part.end());
    return std::move(imported.set);
  };
  Json::Object entities = site.entities;
  const auto built_in_links = take_built_in_links(entities);
  RuleSet set{.rules = convert(Json().add("knowledge-repository", entities)).rules,
              .mutes = convert(Json().add("blacklist", site.blacklist)).mutes,
              .logs = convert(Json().add("custom_parse_file", site.custom_logs)).logs};
  for (Rule& rule : set.rules) {
    give_own_ids(rule);
    rule.meaning.imported = false;  // in whichever languages, the user wrote it down as a fault
    if (const auto links = built_in_links.find(entity_code_of(rule)); links != built_in_links.end())
      rule.meaning.causes.insert(rule.meaning.causes.end(), links->second.begin(), links->second.end());
  }
  for (Mute& mute : set.mutes) mute.pattern = kCannHeader;
  return set;
}

}  // namespace

Result<Site> load_site(const Home& home) {
  Result<Json::Object> entities = load_entities(home);
  if (!entities) return fail(entities.error());
  Result<Json::Array> blacklist = load_blacklist(home);
  if (!blacklist) return fail(blacklist.error());
  return load_config(home).map([&](const Json& config) {
    return Site{*std::move(entities), *std::move(blacklist), config["custom_parse_file"].items()};
  });
}

Result<Knowledge> site_knowledge(const Site& site, std::vector<std::string> rule_paths, Remarks& remarks) {
  if (site.entities.empty() && site.blacklist.empty() && site.custom_logs.empty()) return Knowledge::load(rule_paths);
  const Result<RuleSet> set = convert_site(site, remarks);
  if (!set) return fail(set.error());
  // By way of a rule file, so that they get every check that rules get.
  std::string path = process_environment("TMPDIR").value_or("/tmp") + "/faultline-entities-XXXXXX";
  const Descriptor file(::mkstemp(path.data()));
  if (!file.valid()) return fail_with_errno(path, "cannot make a temporary file");
  rule_paths.push_back(path);
  Result<Knowledge> knowledge = write_all(file.get(), to_toml(*set))
                                    ? Knowledge::load(rule_paths)
                                    : fail_with_errno(path, "cannot write a temporary file");
  ::unlink(path.c_str());
  if (!knowledge && knowledge.error().where.starts_with(path))
    knowledge.error().where = "the entities, blacklist or configuration";
  return knowledge;
}

std::string_view entity_code_of(const Rule& rule) { return after(rule.origin, "ascend-fd entity "); }

void attach_entities(const Site& site, const Knowledge& knowledge, Digest& digest) {
  std::map<std::string_view, const Quote*> found;
  for (const Event& event : digest.events) {
    if (const Rule* rule = knowledge.find(event.rule)) found.try_emplace(entity_code_of(*rule), &event.quote);
  }
  for (const auto& [code, entity] : site.entities) {
    if (!found.contains(code)) continue;
    const Quote& quote = *found.at(code);
    digest.attributes.push_back({.quote = {.node = quote.node, .file = quote.file},
                                 .key = kEntityKey,
                                 .value = Json().add(code, entity).dump()});
  }
}

bool adopt_entities(const Digest& digest, Site& site) {
  std::set<std::string> codes;
  for (const auto& [code, entity] : site.entities) codes.insert(code);
  const std::size_t own = site.entities.size();
  for (const Attribute& attribute : digest.attributes) {
    if (attribute.key != kEntityKey) continue;
    const Json carried = parse_json(attribute.value).value_or(Json());
    for (const auto& member : carried.members()) {
      if (codes.insert(member.first).second) site.entities.push_back(member);
    }
  }
  return site.entities.size() > own;
}

}  // namespace faultline::ascend_fd
