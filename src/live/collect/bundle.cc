#include "live/collect/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "base/files.h"
#include "base/unicode.h"

namespace faultline::collect {
namespace {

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
    for (std::int64_t left = status.st_size; left > 0 && trouble_.empty();) {
      const ssize_t count = ::read(file.get(), buffer.data(), std::min<std::size_t>(buffer.size(), left));
      if (count <= 0) return false;
      write({buffer.data(), static_cast<std::size_t>(count)});
      left -= count;
    }
    return true;
  }

  // What went wrong first; empty if nothing did.
  std::string finish() {
    check(archive_write_close(archive_.get()));
    return trouble_;
  }

 private:
  void check(std::int64_t result) {
    if (result >= ARCHIVE_OK || result == ARCHIVE_WARN || !trouble_.empty()) return;
    errno = archive_errno(archive_.get());
    trouble_ = fail_with_errno({}, {}).value().why;
  }

  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::string trouble_;
};

}  // namespace

Result<void> write_bundle(const std::string& path, const Stage& stage, const std::string& node,
                          const std::vector<Skipped>& skipped) {
  std::string partial = path + ".XXXXXX";
  const Descriptor file(::mkostemp(partial.data(), O_CLOEXEC));
  if (!file.valid()) return fail_with_errno(path, "cannot write it");
  TarWriter tar(file.get());
  std::string contents = "# Collected by faultline: each file, where it came from, and its first line's number there\n";
  for (const auto& [name, entry] : stage.entries()) {
    const bool is_whole = tar.add_file(name, stage.folder() + "/" + name);
    contents += fmt::format("{}\t{}\t{}{}\n", printable(name), printable(entry.shown), entry.first_line,
                            is_whole ? "" : "\tit shrank or vanished while it was packed");
  }
  for (const Skipped& one : skipped)
    contents += printable(fmt::format("# Not read: {}: {}", one.file, one.reason.en)) + "\n";
  tar.begin(node + "/collected.txt", std::ssize(contents), instant_now() / kSecond);
  tar.write(contents);
  const std::string trouble = tar.finish();
  if (trouble.empty() && ::fsync(file.get()) == 0 && std::rename(partial.c_str(), path.c_str()) == 0) return {};
  Error error = fail_with_errno(path, "cannot write it").value();
  if (!trouble.empty()) error.why = trouble;
  ::unlink(partial.c_str());
  return fail(error);
}

}  // namespace faultline::collect
