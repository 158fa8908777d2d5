// A static glibc still loads its host's locales and name-service modules, which may be missing or of another version.
// It may also be newer than its container allows for. The linker's --wrap sends the calls concerned here.
#include <langinfo.h>
#include <netdb.h>
#include <nss.h>
#include <pwd.h>

#include <cerrno>
#include <clocale>
#include <cstdio>
#include <string>

#include "base/process/run.h"

namespace faultline {

const char* real_nl_langinfo(nl_item item) __asm__("__real_nl_langinfo");
const char* wrapped_nl_langinfo(nl_item item) __asm__("__wrap_nl_langinfo");
locale_t wrapped_newlocale(int categories, const char* name, locale_t base) __asm__("__wrap_newlocale");
int real_getaddrinfo(const char* host, const char* service, const addrinfo* hints,
                     addrinfo** found) __asm__("__real_getaddrinfo");
int wrapped_getaddrinfo(const char* host, const char* service, const addrinfo* hints,
                        addrinfo** found) __asm__("__wrap_getaddrinfo");
passwd* real_getpwuid(uid_t uid) __asm__("__real_getpwuid");
passwd* wrapped_getpwuid(uid_t uid) __asm__("__wrap_getpwuid");
int wrapped_clone3() __asm__("__wrap___clone3");
void* wrapped_dlopen() __asm__("__wrap_dlopen");

// libarchive converts the names of entries to this character set, and loses those that it cannot hold.
const char* wrapped_nl_langinfo(nl_item item) { return item == CODESET ? "UTF-8" : real_nl_langinfo(item); }

locale_t wrapped_newlocale(int /*categories*/, const char* /*name*/, locale_t /*base*/) {
  errno = ENOENT;
  return nullptr;
}

int wrapped_getaddrinfo(const char* host, const char* service, const addrinfo* hints, addrinfo** found) {
  // These two services are built in.
  [[maybe_unused]] static const int kConfigured = __nss_configure_lookup("hosts", "files dns");
  return real_getaddrinfo(host, service, hints, found);
}

// A cluster's users are mostly in LDAP or NIS, which the host's own getent can ask.
passwd* wrapped_getpwuid(uid_t uid) {
  [[maybe_unused]] static const int kConfigured = __nss_configure_lookup("passwd", "files");
  if (passwd* local = real_getpwuid(uid)) return local;
  Result<Output> answer =
      run_program({.command = {"getent", "passwd", std::to_string(uid)}, .time_limit = 5 * kSecond});
  if (!answer || !answer->succeeded()) return nullptr;
  std::FILE* line = fmemopen(answer->out.data(), answer->out.size(), "r");
  if (line == nullptr) return nullptr;
  passwd* entry = fgetpwent(line);
  std::fclose(line);
  return entry;
}

// ICU has a function to load plug-ins, which is never called.
void* wrapped_dlopen() { return nullptr; }

// Docker before 20.10.10 refuses clone3 with EPERM, and then no thread or process starts. ENOSYS makes glibc use clone.
int wrapped_clone3() {
  errno = ENOSYS;
  return -1;
}

}  // namespace faultline
