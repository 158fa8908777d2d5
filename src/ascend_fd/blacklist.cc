#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "ascend_fd/entity_check.h"
#include "ascend_fd/settings.h"
#include "base/strings.h"
#include "read/bytes/encoding.h"

namespace faultline::ascend_fd {
namespace {

constexpr std::string_view kBlacklistKey = "blacklist";
constexpr std::size_t kMostEntries = 50;
constexpr std::size_t kMostWords = 10;

Result<Json::Array> checked_blacklist(const Json& list, const std::string& where) {
  if (list.kind() != Json::Kind::kArray) return fail({.where = where, .what = "it has no list \"blacklist\""});
  const Json::Array& entries = list.items();
  if (entries.size() > kMostEntries)
    return fail({.where = where, .what = fmt::format("a blacklist takes at most {} entries", kMostEntries)});
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (is_word_list(entries[i], kMostWords)) continue;
    return fail(
        {.where = where, .what = fmt::format("entry {} is not 1 to {} words of 1 to 200 characters", i, kMostWords)});
  }
  return entries;
}

Result<void> store_blacklist(const Home& home, Json::Array entries) {
  return home.load(kBlacklistFile).and_then([&](const Json& file) {
    Json::Object members = file.members();
    put(members, kBlacklistKey, std::move(entries));
    return home.store(kBlacklistFile, members);
  });
}

}  // namespace

Result<Json::Array> load_blacklist(const Home& home) {
  const Result<Json> file = home.load(kBlacklistFile);
  if (!file) return fail(file.error());
  return file->members().empty() ? Json::Array() : checked_blacklist((*file)[kBlacklistKey], home.path(kBlacklistFile));
}

Result<void> add_to_blacklist(const Home& home, std::span<const std::string> words) {
  Json entry;
  for (const std::string& word : words) entry.push(to_utf8(word));
  const Result<Descriptor> lock = home.lock();
  if (!lock) return fail(lock.error());
  Result<Json::Array> entries = load_blacklist(home);
  if (!entries) return fail(entries.error());
  if (std::ranges::any_of(*entries, [&](const Json& other) { return other.dump() == entry.dump(); })) return {};
  entries->push_back(entry);
  return checked_blacklist(*entries, "--add").and_then([&](const Json::Array& all) {
    return store_blacklist(home, all);
  });
}

Result<void> delete_from_blacklist(const Home& home, const Json::Array& seen, std::span<const std::string> indexes) {
  std::set<std::int64_t> deleted;
  for (const std::string& index : indexes) {
    const std::int64_t number = to_int64(index).value_or(-1);
    if (number < 0 || number >= std::ssize(seen))
      return fail({.what = fmt::format("there is no entry {}", index), .hint = "'blacklist --show' lists them"});
    deleted.insert(number);
  }
  const Result<Descriptor> lock = home.lock();
  if (!lock) return fail(lock.error());
  const Result<Json::Array> entries = load_blacklist(home);
  if (!entries) return fail(entries.error());
  if (Json(*entries).dump() != Json(seen).dump())
    return fail({.what = "the blacklist has changed meanwhile, so nothing was deleted"});
  Json::Array kept;
  for (std::int64_t i = 0; i < std::ssize(seen); ++i) {
    if (!deleted.contains(i)) kept.push_back(seen[i]);
  }
  return store_blacklist(home, std::move(kept));
}

Result<Json::Array> read_blacklist(const std::string& path) {
  return read_json_object(path).and_then(
      [&](const Json& file) { return checked_blacklist(file[kBlacklistKey], path); });
}

Result<void> replace_blacklist(const Home& home, Json::Array entries) {
  return home.lock().and_then([&](const Descriptor& /*lock*/) { return store_blacklist(home, std::move(entries)); });
}

}  // namespace faultline::ascend_fd
