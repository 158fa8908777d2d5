#include "live/net/secret.h"

#include <fmt/core.h>
#include <sodium.h>
#include <sys/stat.h>

#include <cstdlib>
#include <cstring>

#include "base/files.h"
#include "base/strings.h"

namespace faultline::net {
namespace {

constexpr std::size_t kLongestSecret = 4096;

void start_sodium() {
  static const bool started = sodium_init() >= 0;
  if (!started) std::abort();
}

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

void absorb(crypto_auth_hmacsha256_state& state, std::string_view text) {
  if (!text.empty()) crypto_auth_hmacsha256_update(&state, bytes_of(text), text.size());
}

}  // namespace

Result<std::string> load_secret(const std::optional<std::string>& file, const std::optional<std::string>& variable) {
  if (!file) return std::string(trim(variable.value_or("")));
  struct stat status{};
  if (stat(file->c_str(), &status) != 0) return fail_with_errno(*file, "cannot read the secret");
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return fail({.where = *file, .what = "other users have access to the secret", .hint = "run chmod 600 on it"});
  }
  Result<std::string> content = read_file(*file, kLongestSecret);
  if (!content) return content;
  std::string_view secret = *content;
  consume(secret, "\xEF\xBB\xBF");
  secret = trim(secret);
  if (secret.empty()) return fail({.where = *file, .what = "the secret is empty"});
  return std::string(secret);
}

Key::Key(std::string_view secret, std::string_view context) {
  static_assert(sizeof(state_) == sizeof(crypto_auth_hmacsha256_state));
  start_sodium();
  crypto_auth_hmacsha256_state state;
  const std::string material = "faultline " + std::string(secret);
  crypto_auth_hmacsha256_init(&state, bytes_of(material), material.size());
  absorb(state, context);
  std::array<unsigned char, crypto_auth_hmacsha256_BYTES> derived{};
  crypto_auth_hmacsha256_final(&state, derived.data());
  crypto_auth_hmacsha256_init(&state, derived.data(), derived.size());
  std::memcpy(state_.data(), &state, sizeof(state));
}

std::array<unsigned char, 32> Key::tag(std::string_view message, std::string_view bound) const {
  crypto_auth_hmacsha256_state state;
  std::memcpy(&state, state_.data(), sizeof(state));
  absorb(state, bound);
  absorb(state, message);
  std::array<unsigned char, 32> full{};
  crypto_auth_hmacsha256_final(&state, full.data());
  return full;
}

void Key::seal(std::string& message, std::string_view bound) const {
  const auto full = tag(message, bound);
  message.append(reinterpret_cast<const char*>(full.data()), kTagBytes);
}

std::optional<std::string_view> Key::open(std::string_view sealed, std::string_view bound) const {
  if (sealed.size() < kTagBytes) return std::nullopt;
  const std::string_view message = sealed.substr(0, sealed.size() - kTagBytes);
  if (crypto_verify_16(tag(message, bound).data(), bytes_of(sealed) + message.size()) != 0) return std::nullopt;
  return message;
}

std::uint64_t random_number() {
  start_sodium();
  std::uint64_t value = 0;
  randombytes_buf(&value, sizeof(value));
  return value;
}

std::string random_secret() {
  return fmt::format("{:016x}{:016x}{:016x}{:016x}", random_number(), random_number(), random_number(),
                     random_number());
}

void close_random_device() { randombytes_close(); }

}  // namespace faultline::net
