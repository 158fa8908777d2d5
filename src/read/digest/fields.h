// The fields of everything that a digest stores, by their names in the file. Writing and reading both follow this.
//
// A new field or struct is a line or a block here; the build fails until it is there. A new kind of fact also joins
// for_each_fact_list(). Stored digests outlive the program, so a name is never changed or reused, and neither is a
// member's default, since a field that has it is left out.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "model/digest.h"

namespace faultline::digest_fields {

// What a field's numbers may be, so that no file can make analysis overflow or allocate without end.
struct Bounds {
  std::int64_t low = -1'000'000'000'000'000'000;
  std::int64_t high = 1'000'000'000'000'000'000;
};
inline constexpr Bounds kRank{0, kMaxRanks - 1};
inline constexpr Bounds kGroupSize{0, kMaxRanks};
inline constexpr Bounds kCount{0, std::int64_t{1} << 50U};
inline constexpr Bounds kMinutes{-kDay / kMinute, kDay / kMinute};
inline constexpr Bounds kTime{-8100 * 366 * kDay, 8100 * 366 * kDay};

template <typename T>
using Of = std::type_identity<T>;

constexpr void fields(Of<Text>, auto& field) {
  field("en", &Text::en);
  field("zh", &Text::zh);
}

constexpr void fields(Of<Who>, auto& field) {
  field("host", &Who::host);
  field("pid", &Who::pid);
  field("rank", &Who::rank, kRank);
  field("local_rank", &Who::local_rank, kRank);
  field("task", &Who::task, kRank);
  field("device", &Who::device);
  field("attempt", &Who::attempt);
}

constexpr void fields(Of<Quote>, auto& field) {
  field.file("file", &Quote::node, &Quote::file);  // the number of an earlier "file" record
  field("line", &Quote::line, kCount);
  field("time", &Quote::time, kTime);
  field("text", &Quote::text);
  field("before", &Quote::before);
  field("after", &Quote::after);
  field("zone", &Quote::zone, kMinutes);
  field("shift", &Quote::shift, kMinutes);
}

constexpr void fields(Of<LinkEnd>, auto& field) {
  field("node", &LinkEnd::node);
  field("switch", &LinkEnd::switch_name);
  field("port", &LinkEnd::port);
}

constexpr void fields(Of<Place>, auto& field) {
  field("kind", &Place::kind);
  field("node", &Place::node);
  field("host", &Place::host);
  field("rank", &Place::rank, kRank);
  field("device", &Place::device);
  field("pid", &Place::pid);
  field("address", &Place::address);
  field("switch", &Place::switch_name);
  field("ends", &Place::ends);
}

constexpr void fields(Of<Skipped>, auto& field) {
  field("file", &Skipped::file);
  field("reason", &Skipped::reason);
}

constexpr void fields(Of<Missing>, auto& field) {
  field("what", &Missing::what);
  field("where", &Missing::where);
}

constexpr void fields(Of<Peer>, auto& field) {
  field("rank", &Peer::rank, kRank);
  field("global_rank", &Peer::global_rank, kRank);
  field("host", &Peer::host);
  field("device", &Peer::device);
  field("address", &Peer::address);
}

constexpr void fields(Of<Member>, auto& field) {
  field("who", &Member::who);
  field("quote", &Member::quote);
  field("group", &Member::group);
  field("alias", &Member::alias);
  field("rank", &Member::rank, kRank);
  field("size", &Member::size, kGroupSize);
  field("stage", &Member::stage);
  field("joined", &Member::joined, kTime);
  field("root_host", &Member::root_host);
  field("global_ranks", &Member::global_ranks, kRank);
}

constexpr void fields(Of<Wait>, auto& field) {
  field("who", &Wait::who);
  field("quote", &Wait::quote);
  field("phase", &Wait::phase);
  field("end", &Wait::end);
  field("group", &Wait::group);
  field("tag", &Wait::tag);
  field("rank", &Wait::rank, kRank);
  field("size", &Wait::size, kGroupSize);
  field("operation", &Wait::operation);
  field("arguments", &Wait::arguments);
  field("sequence", &Wait::sequence);
  field("since", &Wait::since, kTime);
  field("timeout", &Wait::timeout, kTime);
  field("peers", &Wait::peers);
  field("details", &Wait::details);
}

constexpr void fields(Of<Progress>, auto& field) {
  field("who", &Progress::who);
  field("quote", &Progress::quote);
  field("step", &Progress::step);
  field("steps", &Progress::steps);
  field("is_bar", &Progress::is_bar);
  field("longest_pause", &Progress::longest_pause, kTime);
  field("group", &Progress::group);
  field("entered", &Progress::entered);
  field("finished", &Progress::finished);
  field("operation", &Progress::operation);
  field("arguments", &Progress::arguments);
}

constexpr void fields(Of<Accusation>, auto& field) {
  field("who", &Accusation::who);
  field("quote", &Accusation::quote);
  field("charge", &Accusation::charge);
  field("phase", &Accusation::phase);
  field("group", &Accusation::group);
  field("tag", &Accusation::tag);
  field("accuser", &Accusation::accuser);
  field("subjects", &Accusation::subjects);
  field("when", &Accusation::when, kTime);
  field("field", &Accusation::field);
  field("ours", &Accusation::ours);
  field("theirs", &Accusation::theirs);
  field("category", &Accusation::category);
}

constexpr void fields(Of<Event>, auto& field) {
  field("who", &Event::who);
  field("quote", &Event::quote);
  field("source", &Event::source);
  field("rule", &Event::rule);
  field("captures", &Event::captures);
  field("cleared", &Event::cleared);
  field("count", &Event::count, kCount);
  field("last", &Event::last);
  field("steps_after", &Event::steps_after, kCount);
}

constexpr void fields(Of<Life>, auto& field) {
  field("who", &Life::who);
  field("quote", &Life::quote);
  field("change", &Life::change);
  field("status", &Life::status);
  field("signal", &Life::signal);
  field("launcher", &Life::launcher);
}

constexpr void fields(Of<Tail>, auto& field) {
  field("who", &Tail::who);
  field("quote", &Tail::quote);
}

constexpr void fields(Of<Attribute>, auto& field) {
  field("who", &Attribute::who);
  field("quote", &Attribute::quote);
  field("key", &Attribute::key);
  field("value", &Attribute::value);
}

constexpr void fields(Of<SeriesColumn>, auto& field) {
  field("metric", &SeriesColumn::metric);
  field("cumulative", &SeriesColumn::cumulative);
  field("values", &SeriesColumn::values);
}

constexpr void fields(Of<SeriesLine>, auto& field) {
  field("x", &SeriesLine::x);
  field("line", &SeriesLine::line, kCount);
  field("text", &SeriesLine::text);
}

constexpr void fields(Of<Series>, auto& field) {
  field("who", &Series::who);
  field("quote", &Series::quote);
  field("subject", &Series::subject);
  field("name", &Series::name);
  field("x", &Series::x);
  field("columns", &Series::columns);
  field("lines", &Series::lines);
  field("samples", &Series::samples, kCount);
}

constexpr void fields(Of<FabricDump>, auto& field) {
  field("who", &FabricDump::who);
  field("quote", &FabricDump::quote);
  field("format", &FabricDump::format);
  field("from_ibdiagnet", &FabricDump::from_ibdiagnet);
  field("cut_off", &FabricDump::cut_off);
  field("lost_cables", &FabricDump::lost_cables);
  field("damaged_lines", &FabricDump::damaged_lines, kCount);
  field("first_damaged_line", &FabricDump::first_damaged_line, kCount);
  field("ports_checked", &FabricDump::ports_checked, kCount);
}

constexpr void fields(Of<FabricPort>, auto& field) {
  field("kind", &FabricPort::kind);
  field("guid", &FabricPort::guid);
  field("description", &FabricPort::description);
  field("host", &FabricPort::host);
  field("device", &FabricPort::device);
  field("chassis", &FabricPort::chassis);
  field("chip", &FabricPort::chip);
  field("port_count", &FabricPort::port_count);
  field("port", &FabricPort::port);
  field("port_guid", &FabricPort::port_guid);
  field("label", &FabricPort::label);
  field("lid", &FabricPort::lid);
  field("pci", &FabricPort::pci);
  field("best_rate", &FabricPort::best_rate);
}

constexpr void fields(Of<Link>, auto& field) {
  field("who", &Link::who);
  field("quote", &Link::quote);
  field("near", &Link::near);
  field("far", &Link::far);
  field("rate", &Link::rate);
  field("inactive", &Link::inactive);
}

constexpr void fields(Of<PortCounter>, auto& field) {
  field("name", &PortCounter::name);
  field("value", &PortCounter::value);
  field("full", &PortCounter::full);
}

constexpr void fields(Of<PortReading>, auto& field) {
  field("who", &PortReading::who);
  field("quote", &PortReading::quote);
  field("port", &PortReading::port);
  field("is_growth", &PortReading::is_growth);
  field("counters", &PortReading::counters);
  field("raw_ber", &PortReading::raw_ber);
  field("effective_ber", &PortReading::effective_ber);
  field("symbol_ber", &PortReading::symbol_ber);
  field("remark", &PortReading::remark);
}

// What must hold between the fields of a record that was read.
constexpr bool is_consistent(const auto& /*record*/) { return true; }

inline bool is_consistent(const Series& series) {
  const auto is_position = [](double x) { return std::abs(x) < 1e18; };
  return std::ranges::all_of(series.x, is_position) && std::ranges::all_of(series.lines, is_position, &SeriesLine::x) &&
         std::ranges::all_of(series.columns,
                             [&](const auto& column) { return column.values.size() == series.x.size(); });
}

// Calls `visit(name, list)` for each list that is stored as one record an item.
void for_each_record_list(auto& digest, auto&& visit) {
  visit("node", digest.nodes);
  visit("rule_set", digest.rule_sets);
  visit("skipped", digest.coverage.skipped);
  visit("missing", digest.coverage.missing);
  visit("note", digest.coverage.notes);
  for_each_fact_list([&](const char* name, auto list) { visit(name, digest.*list); });
}

}  // namespace faultline::digest_fields
