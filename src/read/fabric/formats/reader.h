// What the readers of all formats share: the lines of a file, and the dump that they fill.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "read/bytes/line_blocks.h"
#include "read/fabric/formats/formats.h"

namespace faultline::fabric {

class Reader {
 public:
  // Both must outlive the reader.
  Reader(ByteSource& bytes, Dump& target) : dump(target), topology(target.topology), blocks_(bytes) {}

  // Moves to the next line; false at the end. Takes note of the comments that open and close ibdiagnet's files.
  [[nodiscard]] bool next();
  // Without colours, or blanks around it. Valid until next().
  [[nodiscard]] std::string_view line() const { return line_; }
  [[nodiscard]] std::int64_t line_number() const { return number_; }
  // The file ends in the middle of this line, or at least without its newline.
  [[nodiscard]] bool is_unfinished() const { return unfinished_; }

  [[nodiscard]] Origin origin() { return topology.remember(dump.file, number_, line_); }
  // Joins the ports and keeps this line as the evidence. A port that has another cable makes it a damaged line.
  void connect(PortId a, PortId b);
  // This line began like a record, but is none.
  void reject();
  void mark_cut_off() { dump.cut_off = dump.lost_cables = true; }
  // The stream failed, or the file lacks the closing comment that its ibdiagnet always writes.
  [[nodiscard]] bool ended_early() const { return failed_ || awaits_closing_; }

  Dump& dump;
  Topology& topology;

 private:
  void note_comment();

  LineBlocks blocks_;
  std::string_view rest_;
  std::string_view line_;
  std::string without_colours_;
  std::int64_t number_ = 0;
  bool unfinished_ = false;
  bool failed_ = false;
  bool awaits_closing_ = false;
};

void note_damage(Dump& dump, std::int64_t line);

// Decimal, or hex after "0x".
[[nodiscard]] std::optional<std::uint64_t> parse_unsigned(std::string_view text);
[[nodiscard]] std::optional<int> parse_port_number(std::string_view text);
// 0 for what is no unicast LID.
[[nodiscard]] int parse_lid(std::string_view text);
// What lies between the first and the last '"'.
[[nodiscard]] std::string_view quoted_in(std::string_view text);
// The word after the first `marker`.
[[nodiscard]] std::string_view word_after(std::string_view text, std::string_view marker);
// For formats that give a neighbour's description but not its kind.
[[nodiscard]] NodeKind kind_suggested_by(std::string_view description);
// The machine that a "# host: NAME" line or a shell prompt names; else empty.
[[nodiscard]] std::string_view host_announced_by(std::string_view line);
// Removes the "NAME: " that pdsh and clush put before a line, and gives NAME.
std::string_view consume_host_prefix(std::string_view& line);

void read_db_csv(Reader& reader);
void read_net_dump(Reader& reader);
void read_net_dump_ext(Reader& reader);
void read_lst(Reader& reader);
void read_ibnetdiscover(Reader& reader);
void read_iblinkinfo(Reader& reader);
void read_pm(Reader& reader);
void read_perfquery(Reader& reader);
void read_ibqueryerrors(Reader& reader);
void read_lldp(Reader& reader);

[[nodiscard]] bool is_adapter_listing(std::string_view head);
void read_adapter_listing(Reader& reader);

[[nodiscard]] bool is_adapter_table(std::string_view head);
[[nodiscard]] Result<void> read_adapter_table(ByteSource& bytes, Dump& dump);
[[nodiscard]] bool is_cable_table(std::string_view head);
[[nodiscard]] Result<void> read_cable_table(ByteSource& bytes, Dump& dump);

}  // namespace faultline::fabric
