// A lane for each party, and one for the steps of the causal chain. Each lane also gives its times in words.
#include <algorithm>
#include <map>

#include "base/strings.h"
#include "report/html/axis.h"
#include "report/html/parts.h"

namespace faultline::html {
namespace {

using Happening = RunPicture::Happening;
using Moment = RunPicture::Moment;

constexpr Bound kLanes = {40, 150'000};
constexpr std::size_t kMostChainMarks = 40;
// In percent of the width. Marks that are closer are written side by side.
constexpr double kRoomOfASign = 2.5;
constexpr double kRoomOfAStep = 7;

struct Mark {
  const char* sign;
  const char* en;
  const char* zh;
};

Mark mark_of(Happening what) {
  return std::array<Mark, 9>{{{"▲", "last step", "最后一步"},
                              {"▷", "began to wait", "开始等待"},
                              {"✕", "error", "出错"},
                              {"!", "complained of a peer", "报告对端异常"},
                              {"◆", "reported the wait", "报告等待"},
                              {"■", "stopped", "被终止"},
                              {"†", "exited with a failure", "异常退出"},
                              {"✓", "finished", "完成"},
                              {"○", "last line", "最后一行日志"}}}[static_cast<std::size_t>(what)];
}

double in_seconds(Time time) { return static_cast<double>(time) / kSecond; }

// The incident fills the width. A last step or a cause that lies long before it stays off the scale.
std::optional<Axis> axis_of(const RunPicture& picture, std::span<const ChainStep> chain) {
  std::vector<double> core;
  std::vector<double> context;
  for (const RunPicture::Party& party : picture.parties) {
    for (const Moment& moment : party.moments) {
      std::vector<double>& times = moment.what == Happening::kLastStep ? context : core;
      times.insert(times.end(), {in_seconds(moment.first), in_seconds(moment.last)});
    }
  }
  if (core.empty()) return std::nullopt;
  for (const ChainStep& step : chain) {
    if (step.time) context.push_back(in_seconds(*step.time));
  }
  auto [low, high] = std::ranges::minmax(core);
  const double reach = std::max(3 * (high - low), 600.0);
  std::erase_if(context, [&](double time) { return time < low - reach || time > high + reach; });
  for (const double time : context) {
    low = std::min(low, time);
    high = std::max(high, time);
  }
  if (high == low) return std::nullopt;
  const double margin = std::max((high - low) / 25, 1.0);
  return time_axis(low - margin, high + margin);
}

class Timeline {
 public:
  Timeline(Markup& page, Axis axis) : page_(page), axis_(std::move(axis)) {}

  void write_scale() {
    page_.add("<div class='lane scale'><h3>{}</h3><div><svg width='100%' height='20' aria-hidden='true'>", date());
    for (const Axis::Tick& tick : axis_.ticks) page_.add("<text x='{}%' y='14'>{}</text>", tick.percent, tick.label);
    page_.add("</svg></div></div>\n");
  }

  void write_chain_lane(std::span<const ChainStep> chain) {
    std::multimap<double, std::size_t> steps;
    for (std::size_t i = 0; i < std::min(chain.size(), kMostChainMarks); ++i) {
      if (chain[i].time) steps.emplace(axis_.percent(in_seconds(*chain[i].time)), i + 1);
    }
    if (steps.empty()) return;
    page_.add("<div class='lane steps'><h3><a href='#chain'>{}</a></h3><div>",
              Text{"Steps of the chain", "因果链各步"});
    open_track();
    for (auto step = steps.begin(); step != steps.end();) {
      const double at = step->first;
      std::vector<int> numbers;
      for (; step != steps.end() && step->first < at + kRoomOfAStep; ++step)
        numbers.push_back(static_cast<int>(step->second));
      page_.add("<text x='{}%' y='18'>{}({})</text>", at, at == 0 ? "« " : "", format_ranges(numbers));
    }
    page_.add("</svg></div></div>\n");
  }

  void write_lane(const RunPicture::Party& party, Standing standing) {
    page_.add("<div class='lane is-{}'><h3><i class='sign {}' title='{}'>{}</i> <span>{}</span></h3><div>",
              name_of(standing), name_of(standing), meaning_of(standing), sign_of(standing),
              Value(party.name, kLabelBytes));
    std::vector<Moment> moments = party.moments;
    std::ranges::stable_sort(moments, {}, &Moment::first);
    open_track();
    const auto began = std::ranges::find(moments, Happening::kWaitBegan, &Moment::what);
    const auto ended = std::ranges::find(moments, Happening::kWaitEnded, &Moment::what);
    if (began != moments.end() && ended != moments.end()) write_bar("wait", began->first, ended->last);
    for (const Moment& moment : moments) write_bar("spread", moment.first, moment.last);
    for (auto moment = moments.begin(); moment != moments.end();) {
      const double at = axis_.percent(in_seconds(moment->first));
      std::string signs = at == 0 ? "«" : "";
      for (; moment != moments.end() && axis_.percent(in_seconds(moment->first)) < at + kRoomOfASign; ++moment)
        signs += mark_of(moment->what).sign;
      page_.add("<text x='{}%' y='18'>{}</text>", at, signs);
    }
    page_.add("</svg><ul>");
    if (moments.empty()) page_.add("<li>{}</li>", Text{"no time is known", "没有已知的时间"});
    for (const Moment& moment : moments) {
      const Mark mark = mark_of(moment.what);
      std::string when = clock(moment.first);
      if (clock(moment.last) != when) when += " – " + clock(moment.last);
      page_.add("<li>{} {} <time>{}</time></li>", mark.sign, Text{mark.en, mark.zh}, when);
    }
    page_.add("</ul></div></div>\n");
  }

 private:
  static constexpr std::size_t kClockLength = 8;

  [[nodiscard]] std::string date() const {
    const std::string stamp = format_time(static_cast<Time>((axis_.low + axis_.high) / 2) * kSecond);
    return stamp.substr(0, stamp.size() - kClockLength - 1);
  }

  // With its date, unless that is the scale's.
  [[nodiscard]] std::string clock(Time time) const {
    const std::string stamp = format_time(time);
    return stamp.starts_with(date()) ? stamp.substr(stamp.size() - kClockLength) : stamp;
  }

  void open_track() {
    page_.add("<svg width='100%' height='26' aria-hidden='true'>");
    for (const Axis::Tick& tick : axis_.ticks)
      page_.add("<line x1='{}%' x2='{}%' y2='26'/>", tick.percent, tick.percent);
  }

  void write_bar(const char* kind, Time first, Time last) {
    const double start = axis_.percent(in_seconds(first));
    const double width = axis_.percent(in_seconds(last)) - start;
    if (width > 0.5) page_.add("<rect class='{}' x='{}%' width='{}%' y='5' height='16' rx='3'/>", kind, start, width);
  }

  Markup& page_;
  Axis axis_;
};

}  // namespace

void write_timeline(Markup& page, const RunPicture& picture, const Standings& standings,
                    std::span<const ChainStep> chain) {
  std::optional<Axis> axis = axis_of(picture, chain);
  if (!axis) return;
  if (!picture.on_one_clock) {
    page.add(
        "<p class='gap'>{}</p>\n",
        Text{"The logs do not let all clocks be aligned, so the order of events on different nodes proves nothing.",
             "无法根据日志对齐所有时钟，因此不同节点上事件的先后不能作为依据。"});
  } else {
    page.add("<p class='caption'>{}</p>\n", Text{"All times are on one clock.", "所有时间均已对齐到同一时钟。"});
  }
  std::vector<const RunPicture::Party*> parties;
  for (const RunPicture::Party& party : picture.parties) {
    if (!party.moments.empty() || standings.of(party) == Standing::kCulprit) parties.push_back(&party);
  }
  Timeline timeline(page, *std::move(axis));
  timeline.write_scale();
  timeline.write_chain_lane(chain);
  const std::size_t rest = page.add_some(
      parties.size(), kLanes, [&](std::size_t i) { timeline.write_lane(*parties[i], standings.of(*parties[i])); });
  if (rest > 0) page.add("<p class='more'>{}</p>", say("and {} more lanes", "另有 {} 行", rest));
}

}  // namespace faultline::html
