#include <unistd.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "base/files.h"
#include "base/output/privacy.h"
#include "base/strings.h"
#include "read/bytes/counted_source.h"
#include "read/digest/digest_file.h"
#include "read/fabric/facts.h"
#include "read/fabric/load.h"

namespace faultline::fabric {
namespace {

constexpr std::size_t kSysfsFileBytes = 4096;

// A copy of /sys/class/infiniband/DEVICE has the GUID in one file, and the address in the link or folder beside it.
std::optional<Dump> read_sysfs_folder(const InputFile& file) {
  const std::string folder = file.location.substr(0, file.location.size() - base_name(file.location).size());
  const std::optional<Guid> guid = parse_guid(trim(read_file(file.location, kSysfsFileBytes).value_or("")));
  std::array<char, kSysfsFileBytes> target{};
  const ssize_t length = ::readlink((folder + "device").c_str(), target.data(), target.size());
  std::optional<PciAddress> pci =
      parse_pci(base_name({target.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))}));
  if (!pci) {
    const std::string event = read_file(folder + "device/uevent", kSysfsFileBytes).value_or("");
    pci = parse_pci(before(after(event, "PCI_SLOT_NAME="), "\n"));
  }
  if (!guid || !pci) return std::nullopt;
  note_input(file.location);
  return Dump{.file = file.path, .format = Format::kAddresses, .adapters = {{.guid = *guid, .pci = pci}}};
}

void add_dumps_of_digest(Document& document, std::vector<Dump>& dumps, Coverage& coverage) {
  Digest digest;
  const Result<void> read = read_digest(document, digest);
  if (!read) coverage.skipped.push_back({document.path, digest_skip_reason(read.error())});
  const std::size_t earlier = dumps.size();
  for (auto& [node, dump] : dumps_in(digest)) {
    if (dump.format == Format::kLldp && !node.empty()) dump.topology.name_host(node);
    dumps.push_back(std::move(dump));
  }
  std::ranges::move(adapter_lists_in(digest), std::back_inserter(dumps));
  if (read && dumps.size() == earlier) coverage.skipped.push_back({document.path, not_a_dump()});
}

Error nothing_to_judge(std::span<const std::string> paths, const Coverage& coverage) {
  Error error{.where = paths.size() == 1 ? paths.front() : "",
              .what = "no cables or port counters were found",
              .hint =
                  "give an ibdiagnet folder, the output of ibnetdiscover, iblinkinfo or lldpctl, or a CSV with "
                  "the columns host, hca, switch and port"};
  if (!coverage.skipped.empty()) error.why = coverage.skipped.back().file + ": " + coverage.skipped.back().reason.en;
  return error;
}

}  // namespace

Text not_a_dump() { return {"it is no list of cables, port counters or adapters", "不是线缆、端口计数器或网卡的清单"}; }

Result<std::vector<Dump>> load_dumps(std::span<const std::string> paths, Coverage& coverage) {
  const Result<std::vector<InputFile>> files = list_files(paths, coverage.skipped);
  if (!files) return fail(files.error());
  std::vector<Dump> dumps;
  const auto visit = [&](Document& document) {
    if (is_digest(document.head)) return add_dumps_of_digest(document, dumps, coverage);
    const std::optional<Format> format = recognise(document);
    if (!format) {
      coverage.skipped.push_back({document.path, not_a_dump()});
      return;
    }
    CountedSource counted(*document.bytes, [&](std::int64_t bytes) { coverage.bytes_read += bytes; });
    Document counted_document = document;
    counted_document.bytes = &counted;
    Result<Dump> dump = read_dump(counted_document, *format);
    if (dump) {
      dumps.push_back(std::move(*dump));
    } else {
      coverage.skipped.push_back({dump.error().where, verbatim(reason(dump.error()))});
    }
  };
  for (const InputFile& file : *files) {
    std::optional<Dump> sysfs = base_name(file.location) == "node_guid" ? read_sysfs_folder(file) : std::nullopt;
    if (sysfs) {
      dumps.push_back(std::move(*sysfs));
    } else {
      for_each_document(file, visit, coverage.skipped);
    }
  }
  coverage.files_read += static_cast<std::int64_t>(dumps.size());
  return dumps;
}

Result<Survey> load_survey(std::span<const std::string> paths, std::vector<Dump> more) {
  Coverage coverage;
  Result<std::vector<Dump>> dumps = load_dumps(paths, coverage);
  if (!dumps) return fail(dumps.error());
  std::ranges::move(more, std::back_inserter(*dumps));
  Survey survey = join_dumps(std::move(*dumps), std::move(coverage));
  const bool has_cables =
      std::ranges::any_of(survey.topology.ports(), [](const Port& port) { return port.peer != kNone; });
  if (!has_cables && survey.health.empty() && survey.unlisted_ports == 0) {
    return fail(nothing_to_judge(paths, survey.coverage));
  }
  return survey;
}

}  // namespace faultline::fabric
