#include "read/nodes/inventories.h"

#include <algorithm>

#include "base/strings.h"
#include "model/state_keys.h"
#include "read/jobs/fields.h"
#include "read/nodes/transcript.h"

namespace faultline {
namespace {

constexpr std::size_t kMostAttributes = 256;

// Makes a FileFormat's `read` from a function of the file's lines.
template <void (*kRead)(const Document&, std::span<const NumberedLine>, std::vector<Attribute>&)>
Result<void> read_lines(Document& document, Digest& digest) {
  return read_whole(document, kLargestTranscript).and_then([&](const std::string& text) -> Result<void> {
    std::vector<Attribute> found;
    kRead(document, numbered_lines(text), found);
    if (found.size() > kMostAttributes)
      return fail({.what = fmt::format("it has more than {} entries", kMostAttributes)});
    digest.attributes.insert(digest.attributes.end(), found.begin(), found.end());
    return {};
  });
}

void read_device_table(const Document& document, std::span<const NumberedLine> lines, std::vector<Attribute>& found) {
  for (const NumberedLine& line : lines) {
    const std::vector<std::string_view> words = split_words(line.text);
    if (words.size() < 4 || !words[0].starts_with("device-") || !to_int(words[1]) || !to_int(words[2])) continue;
    const std::string_view condition = line.text.substr(words[3].data() - line.text.data());
    const bool runs = condition == "os running";
    for (Attribute attribute : {attribute_at(document, line, state::kFolder, words[0]),
                                attribute_at(document, line, std::string(state::kCheck) + "device-not-running",
                                             runs ? state::kSound : condition)}) {
      attribute.who.device = to_int(words[1]);
      found.push_back(std::move(attribute));
    }
  }
}

void read_dmidecode(const Document& document, std::span<const NumberedLine> lines, std::vector<Attribute>& found) {
  bool of_machine = false;
  for (const NumberedLine& line : lines) {
    if (!contains(line.text, ":"))
      of_machine = line.text == "System Information" || line.text == "Base Board Information";
    if (of_machine && line.name() == "Serial Number") {
      found.push_back(attribute_at(document, line, identity::kHostSerial, line.value()));
    }
  }
}

// The switch knows the machine by the serial number of one board.
void read_fru(const Document& document, std::span<const NumberedLine> lines, std::vector<Attribute>& found) {
  const NumberedLine* board_serial = nullptr;
  bool is_that_board = false;
  for (const NumberedLine& line : lines) {
    if (line.name() == "System Serial Number")
      found.push_back(attribute_at(document, line, identity::kSerial, line.value()));
    if (line.text.starts_with("FRU Device")) board_serial = nullptr;
    if (line.text.starts_with("FRU Device") || line.name().starts_with("Board Product")) is_that_board = false;
    if (line.name() == "Board Serial Number") board_serial = &line;
    is_that_board = is_that_board || contains(line.text, "IT22SMMB");
    if (is_that_board && board_serial != nullptr && board_serial->number >= line.number - 1) {
      found.push_back(attribute_at(document, *board_serial, identity::kSerial, board_serial->value()));
      board_serial = nullptr;
      is_that_board = false;
    }
  }
}

class ManagementIdentity final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view text = line.text;
    for (const char* marker : {"[GetCPUTablebar_code]outbuf=", "BarCode="}) {
      const std::string_view rest = after(text, marker);
      const auto in_serial = [](char c) { return is_word(c) || c == '-'; };
      sink.add_attribute(line, identity::kSerial,
                         rest.substr(0, std::ranges::find_if_not(rest, in_serial) - rest.begin()));
    }
    if (contains(text, "set switch-position")) add_position(line, "switch", number_after(text, "switchId"), sink);
    for (const auto& [property, key] :
         {std::pair{".ServerIndex", "server"}, {".SuperPodId", "id"}, {".SuperPodSize", "size"}}) {
      if (!contains(text, property)) continue;
      awaited_ = key;
      patience_ = kLinesToValue;
    }
    if (const auto value = number_after(text, "value:"); value && patience_ > 0) {
      add_position(line, awaited_, value, sink);
      patience_ = 0;
    }
    patience_ = std::max(patience_ - 1, 0);
    return false;
  }

  [[nodiscard]] bool wants_next_line() const override { return patience_ > 0; }

 private:
  static constexpr int kLinesToValue = 6;

  static void add_position(const LogLine& line, const char* key, std::optional<std::int64_t> value, FactSink& sink) {
    if (value) sink.add_attribute(line, std::string(identity::kSuperPod) + key, std::to_string(*value));
  }

  const char* awaited_ = "";
  int patience_ = 0;
};

}  // namespace

FileFormat device_table_format() {
  const auto recognises = [](const Document& document) {
    return contains(document.head, "devices info:") && base_name(document.path).starts_with("device_info");
  };
  return {"device-table", recognises, read_lines<read_device_table>};
}

FileFormat dmidecode_format() {
  const auto recognises = [](const Document& document) {
    return trim(document.head).starts_with("# dmidecode") ||
           (base_name(document.path).starts_with("dmidecode") && contains(document.head, " Information"));
  };
  return {"dmidecode", recognises, read_lines<read_dmidecode>};
}

FileFormat fru_format() {
  const auto recognises = [](const Document& document) {
    return (trim(document.head).starts_with("FRU Device") || base_name(document.path).starts_with("fruinfo")) &&
           contains(document.head, "Serial Number");
  };
  return {"fru", recognises, read_lines<read_fru>};
}

DialectKind management_identity() {
  return {.sources = {Source::kManagement},
          .keywords = {"[GetCPUTablebar_code]outbuf=", "BarCode=", "set switch-position", ".ServerIndex", ".SuperPodId",
                       ".SuperPodSize"},
          .make = make_dialect<ManagementIdentity>};
}

}  // namespace faultline
