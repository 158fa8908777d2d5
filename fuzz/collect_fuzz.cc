#include <algorithm>

#include "base/hosts.h"
#include "base/strings.h"
#include "fuzz.h"
#include "live/collect/cluster/request_word.h"
#include "live/collect/cluster/wire.h"
#include "live/collect/find/batch_script.h"
#include "live/collect/redactor.h"

// Host lists, times, Slurm's output, batch scripts, requests and replies; and masking and redaction, which keep every
// line.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  static const collect::Redactor kBlank("secret", *Knowledge::load());
  const std::string_view text = fuzz::as_text(data, size);
  if (const auto hosts = expand_hosts(text)) fuzz::require(std::ranges::all_of(*hosts, is_host_name));
  fuzz::require(collect::parse_instant(text, kDay).value_or(0) >= 0);
  for (const auto& job : {collect::parse_scontrol_job(text, "1"), collect::parse_sacct_job(text, "1")}) {
    if (job) fuzz::require(!job->nodes.empty() && job->outputs.size() <= 2);
  }
  for (const collect::LogPlace& place : collect::places_in_script(text, {.id = "1", .folder = "/w"}, {.home = "/h"})) {
    fuzz::require(place.pattern.starts_with('/'));
  }
  if (const auto request = collect::decode_request(collect::to_base64(collect::gzip(text)))) {
    fuzz::require(collect::decode_request(collect::encode_request(*request)).has_value());
  }
  collect::Reply reply;
  for (const std::string_view line : split(text, '\n')) reply.take(line);
  fuzz::require(reply.packed.size() <= size);

  collect::Redactor redactor = kBlank;
  redactor.learn(text);
  fuzz::require(std::ranges::count(redactor.hide(text), '\n') == std::ranges::count(text, '\n'));
  return 0;
}
