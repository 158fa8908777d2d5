#include "live/collect/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

#include "base/output/output.h"
#include "base/unicode.h"

namespace faultline::collect {
namespace {

constexpr std::string_view kListStart = "# Collected by faultline: ";

// One that the user unpacked, changed and packed again names owners, or has folders.
bool is_own_bundle(std::string_view bytes) {
  const std::unique_ptr<archive, int (*)(archive*)> tar(archive_read_new(), archive_read_free);
  archive_read_support_filter_gzip(tar.get());
  archive_read_support_format_tar(tar.get());
  if (archive_read_open_memory(tar.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) return false;
  std::string start;
  archive_entry* entry = nullptr;
  int status = ARCHIVE_OK;
  while ((status = archive_read_next_header(tar.get(), &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN) {
    const char* owner = archive_entry_uname(entry);
    if (archive_entry_filetype(entry) != AE_IFREG || (owner != nullptr && *owner != 0)) return false;
    start.assign(kListStart.size(), ' ');
    archive_read_data(tar.get(), start.data(), start.size());
  }
  return status == ARCHIVE_EOF && start == kListStart;
}

class TarWriter {
 public:
  explicit TarWriter(int fd) : archive_(archive_write_new(), archive_write_free) {
    // GNU's format stores names as they are, whatever the locale.
    check(archive_write_set_format_gnutar(archive_.get()));
    check(archive_write_add_filter_gzip(archive_.get()));
    check(archive_write_open_fd(archive_.get(), fd));
  }

  void begin(const std::string& name, std::int64_t size, std::int64_t modified) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_copy_pathname(entry.get(), name.c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_perm(entry.get(), 0644);
    archive_entry_set_size(entry.get(), size);
    archive_entry_set_mtime(entry.get(), modified, 0);
    check(archive_write_header(archive_.get(), entry.get()));
  }

  void write(std::string_view bytes) { check(archive_write_data(archive_.get(), bytes.data(), bytes.size())); }

  // A log that still grows is taken as long as it was when it was opened.
  bool add_file(const std::string& name, const std::string& location) {
    const Descriptor file(::open(location.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (!file.valid() || ::fstat(file.get(), &status) != 0) return false;
    begin(name, status.st_size, status.st_mtime);
    std::string buffer(std::size_t{128} << 10U, '\0');
    for (std::int64_t left = status.st_size; left > 0 && trouble_ == 0;) {
      const ssize_t count = ::read(file.get(), buffer.data(), std::min<std::size_t>(buffer.size(), left));
      if (count <= 0) return false;
      write({buffer.data(), static_cast<std::size_t>(count)});
      left -= count;
    }
    return true;
  }

  // If anything went wrong, errno says what did first.
  bool finish() {
    check(archive_write_close(archive_.get()));
    archive_.reset();
    errno = trouble_;
    return trouble_ == 0;
  }

 private:
  void check(std::int64_t result) {
    if (result >= ARCHIVE_OK || result == ARCHIVE_WARN || trouble_ != 0) return;
    trouble_ = archive_errno(archive_.get()) > 0 ? archive_errno(archive_.get()) : EIO;
  }

  std::unique_ptr<archive, int (*)(archive*)> archive_;
  int trouble_ = 0;
};

bool pack_stage(int fd, const Stage& stage, const std::string& node, const std::vector<Skipped>& skipped) {
  TarWriter tar(fd);
  std::string contents =
      fmt::format("{}each file, where it came from, and its first line's number there\n", kListStart);
  for (const auto& [name, entry] : stage.entries()) {
    const bool is_whole = tar.add_file(name, stage.folder() + "/" + name);
    contents += fmt::format("{}\t{}\t{}{}\n", printable(name), printable(entry.shown), entry.first_line,
                            is_whole ? "" : "\tit shrank or vanished while it was packed");
  }
  for (const Skipped& one : skipped)
    contents += printable(fmt::format("# Not read: {}: {}", one.file, one.reason.en)) + "\n";
  tar.begin(node + "/collected.txt", std::ssize(contents), instant_now() / kSecond);
  tar.write(contents);
  return tar.finish();
}

}  // namespace

const OutputKind kBundle{.name = "bundle", .vouch = is_own_bundle};

Result<void> write_bundle(const std::string& path, const Stage& stage, const std::string& node,
                          const std::vector<Skipped>& skipped) {
  return write_output(path, kBundle, [&](int fd) { return pack_stage(fd, stage, node, skipped); });
}

}  // namespace faultline::collect
