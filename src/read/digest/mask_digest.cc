#include "read/digest/mask_digest.h"

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <type_traits>

#include "knowledge/secrets/mask.h"
#include "model/collection.h"
#include "read/digest/fields.h"

namespace faultline {
namespace {

class DigestMasker {
 public:
  static void mask(std::string& text) {
    if (std::optional<std::string> safe = masked(text)) text = *std::move(safe);
  }

  void mask(SharedString& text) {
    if (!is_clean(text)) text = without_secrets(text.str());
  }

  void mask(Skipped& skipped) { mask(skipped.reason); }

  void mask(Event& event) {
    if (!is_clean(event.quote.text)) {
      for (auto& [name, value] : event.captures) mask_part_of(event.quote.text, value);
    }
    mask_fields(event);
  }

  void mask(Attribute& attribute) {
    if (attribute.key.starts_with(collection_key::kPrefix)) return mask(attribute.quote);
    if (!is_clean(attribute.quote.text)) mask_part_of(attribute.quote.text, attribute.value);
    mask_fields(attribute);
  }

  template <typename T>
  void mask(std::optional<T>& value) {
    if (value) mask(*value);
  }

  template <typename T>
  void mask(std::vector<T>& items) {
    for (T& item : items) mask(item);
  }

  template <typename T>
  void mask(std::map<std::string, T>& members) {
    for (auto& [name, value] : members) mask(value);
  }

  template <typename T>
  void mask([[maybe_unused]] T& value) {
    if constexpr (std::is_class_v<T>) mask_fields(value);
  }

 private:
  // Many facts share one line.
  bool is_clean(const SharedString& text) {
    SharedString& known = clean_[std::bit_cast<std::uintptr_t>(text.view().data()) / 16 % clean_.size()];
    if (known.view().data() != text.view().data() && masked(text)) return false;
    known = text;
    return true;
  }

  template <typename T>
  struct EachField {
    void operator()(const char* /*name*/, auto member, digest_fields::Bounds /*bounds*/ = {}) {
      masker.mask(record.*member);
    }
    void file(const char* /*name*/, auto /*node*/, auto /*path*/) {}

    DigestMasker& masker;
    T& record;
  };

  template <typename T>
  void mask_fields(T& record) {
    EachField<T> field{*this, record};
    digest_fields::fields(digest_fields::Of<T>{}, field);
  }

  std::array<SharedString, 251> clean_;
};

}  // namespace

void mask_secrets(Digest& digest) {
  DigestMasker masker;
  digest_fields::for_each_record_list(digest, [&](const char* /*name*/, auto& records) { masker.mask(records); });
}

}  // namespace faultline
