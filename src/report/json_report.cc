#include "report/json_report.h"

#include "base/strings.h"

namespace faultline {
namespace {

Json or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json time_or_null(const std::optional<Time>& time) { return time ? Json(format_time(*time)) : Json(); }

template <Named E>
Json name_or_null(const std::optional<E>& value) {
  return value ? Json(name_of(*value)) : Json();
}

class Converter {
 public:
  explicit Converter(Language language) : language_(language) {}

  template <typename T>
  Json operator()(const std::vector<T>& values) const {
    Json::Array items;
    for (const T& value : values) items.push_back((*this)(value));
    return items;
  }

  Json operator()(const Text& text) const { return text.in(language_); }

  Json operator()(const Quote& quote) const {
    Json json = Json::Object{{"node", or_null(quote.node)},
                             {"file", quote.file},
                             {"line", quote.line > 0 ? Json(quote.line) : Json()},
                             {"time", time_or_null(quote.time ? *quote.time - quote.shift * kMinute : quote.time)},
                             {"text", quote.text}};
    if (!quote.before.empty()) json.add("before", Json::array_of(quote.before));
    if (!quote.after.empty()) json.add("after", Json::array_of(quote.after));
    return json;
  }

  Json operator()(const LinkEnd& end) const {
    return Json::Object{{"node", or_null(end.node)}, {"switch", or_null(end.switch_name)}, {"port", or_null(end.port)}};
  }

  Json operator()(const Place& place) const {
    Json json =
        Json::Object{{"kind", name_of(place.kind)}, {"node", or_null(place.node)}, {"host", or_null(place.host)},
                     {"rank", place.rank},          {"device", place.device},      {"pid", place.pid}};
    if (!place.address.empty()) json.add("address", place.address);
    if (place.kind == PlaceKind::kSwitch) json.add("switch", place.switch_name);
    if (place.kind == PlaceKind::kLink) json.add("ends", (*this)(place.ends));
    return json;
  }

  Json operator()(const ChainStep& step) const {
    return Json::Object{{"id", or_null(step.id)},
                        {"summary", (*this)(step.summary)},
                        {"time", time_or_null(step.time)},
                        {"evidence", step.evidence ? (*this)(*step.evidence) : Json()}};
  }

  Json operator()(const Finding& finding) const {
    Json::Object figures;
    for (const Figure& figure : finding.figures) figures.emplace_back(figure.key, figure.value);
    return Json::Object{{"id", finding.id},
                        {"role", name_of(finding.role)},
                        {"category", name_of(finding.category)},
                        {"confidence", name_of(finding.confidence)},
                        {"summary", (*this)(finding.summary)},
                        {"explanation", or_null(finding.explanation.in(language_))},
                        {"where", (*this)(finding.where)},
                        {"evidence", (*this)(finding.evidence)},
                        {"advice", (*this)(finding.advice)},
                        {"count", finding.count},
                        {"cleared", finding.cleared},
                        {"began", time_or_null(finding.began)},
                        {"ended", time_or_null(finding.ended)},
                        {"figures", std::move(figures)},
                        {"chain", (*this)(finding.chain)}};
  }

  Json operator()(const Verdict& verdict) const {
    std::vector<int> victims;
    for (const Place& victim : verdict.victims) {
      if (victim.rank) victims.push_back(*victim.rank);
    }
    std::vector<Quote> evidence = verdict.evidence;
    if (evidence.size() > kMostVerdictEvidence) evidence.resize(kMostVerdictEvidence);
    return Json::Object{{"outcome", name_of(verdict.outcome)},
                        {"phase", name_or_null(verdict.phase)},
                        {"category", name_or_null(verdict.category)},
                        {"confidence", name_of(verdict.confidence)},
                        {"summary", (*this)(verdict.summary)},
                        {"why", or_null(verdict.why.in(language_))},
                        {"certainty", or_null(verdict.certainty.in(language_))},
                        {"culprits", (*this)(verdict.culprits)},
                        {"victim_ranks", or_null(format_ranges(victims))},
                        {"chain", (*this)(verdict.chain)},
                        {"evidence", (*this)(evidence)},
                        {"advice", (*this)(verdict.advice)}};
  }

  Json operator()(const JobVerdict& job) const {
    return Json::Object{{"name", job.name},
                        {"attempt", job.attempt},
                        {"files", Json::array_of(job.files)},
                        {"verdict", (*this)(job.verdict)}};
  }

  Json operator()(const Skipped& skipped) const {
    return Json::Object{{"file", skipped.file}, {"reason", (*this)(skipped.reason)}};
  }

  Json operator()(const Missing& missing) const {
    return Json::Object{{"what", (*this)(missing.what)}, {"where", (*this)(missing.where)}};
  }

  Json operator()(const Coverage& coverage) const {
    return Json::Object{{"files_read", coverage.files_read},
                        {"bytes_read", coverage.bytes_read},
                        {"skipped", (*this)(coverage.skipped)},
                        {"missing", (*this)(coverage.missing)},
                        {"notes", (*this)(coverage.notes)}};
  }

 private:
  Language language_;
};

}  // namespace

Json to_json(const Report& report, Language language) {
  const Converter convert(language);
  Json json;
  json.add("schema", "faultline.report/1")
      .add("verdict", convert(report.verdict))
      .add("codes", Json::array_of(report.codes))
      .add("findings", convert(report.findings))
      .add("jobs", convert(report.jobs));
  for (const Section& section : report.sections) {
    if (!section.key.empty()) json.add(section.key, section.data);
  }
  json.add("coverage", convert(report.coverage));
  return json;
}

}  // namespace faultline
