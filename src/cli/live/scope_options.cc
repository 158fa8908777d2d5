#include "cli/live/scope_options.h"

namespace faultline {

Option since_option() {
  return {
      .name = "--since",
      .value = "TIME",
      .help =
          "Collect only what was written since then: 90m, 2d, '2025-03-10 11:00' (default: the job's start, or 1d)"};
}

Result<ScopedRequest> request_from(const Arguments& arguments, const std::vector<std::string>& logs) {
  ScopedRequest scoped;
  collect::Request& request = scoped.request;
  const Result<std::int64_t> seconds = arguments.integer("--timeout", request.time_limit / kSecond, 1, kDay / kSecond);
  if (!seconds) return fail(seconds.error());
  request.time_limit = *seconds * kSecond;
  for (const std::string& pattern : logs) request.places.insert({collect::LogKind::kNamed, pattern});

  const Instant now = instant_now();
  if (const std::optional<std::string> text = arguments.value("--since")) {
    Result<Instant> since = collect::parse_instant(*text, now);
    if (since && *since > now) since = fail({.what = fmt::format("'{}' lies in the future", *text)});
    if (!since) return fail({"--since", since.error().what, since.error().why, since.error().hint});
    request.scope.window.since = *since;
  } else if (!arguments.has("--slurm-job")) {
    request.scope.window.since = now - kDay;
    request.scope.spares_named = true;
  }
  if (const std::optional<std::string> id = arguments.value("--slurm-job")) {
    Result<collect::SlurmJob> job = collect::find_slurm_job(*id);
    if (!job) return fail(job.error());
    if (request.scope.window.since > job->window.until) {
      return fail({.where = "--since", .what = fmt::format("job {} had ended by then", *id)});
    }
    collect::limit_to_job(request, *job);
    scoped.job = *std::move(job);
  }
  return scoped;
}

}  // namespace faultline
