#include "knowledge/secrets/mask.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/sequences.h"
#include "base/strings.h"
#include "knowledge/secrets/forms.h"

namespace faultline {
namespace {

// The sample as a log has it, and as it must become.
std::pair<std::string, std::string> plain_and_masked(std::string_view sample) {
  std::pair<std::string, std::string> both;
  for (; contains(sample, "«"); sample = after(sample, "»")) {
    both.first.append(before(sample, "«")).append(before(after(sample, "«"), "»"));
    both.second.append(before(sample, "«")).append(kMasked);
  }
  return {both.first.append(sample), both.second.append(sample)};
}

TEST(SecretForms, MaskTheirSamplesAndLeaveTheirNearMisses) {
  ASSERT_LE(secret_forms().size(), 64U);
  for (const SecretForm& form : secret_forms()) {
    for (const std::string_view anchor : split(form.anchors, '|'))
      EXPECT_TRUE(anchor == kLongRunAnchor || (anchor.size() >= 3 && anchor.size() <= 8)) << anchor;
    const std::vector<std::string_view> samples = split(form.samples, '\n');
    const auto has_secret = [](std::string_view sample) { return contains(sample, "«"); };
    EXPECT_TRUE(std::ranges::any_of(samples, has_secret) && !std::ranges::all_of(samples, has_secret)) << form.anchors;
    for (const std::string_view sample : samples) {
      const auto [plain, expected] = plain_and_masked(sample);
      EXPECT_EQ(without_secrets(plain), expected);
      EXPECT_EQ(without_secrets(expected), expected) << "masking twice changes nothing";
    }
  }
}

TEST(Mask, KeepsTheLinesOfAKey) {
  EXPECT_EQ(without_secrets("-----BEGIN RSA PRIVATE KEY-----\nTWFkZVVwTWFkZVVw\nTWFkZQ==\n-----END RSA\nnext\n"),
            "-----BEGIN RSA PRIVATE KEY-----\nREDACTED\n\n RSA\nnext\n");
}

TEST(Mask, FollowsAValueToTheNextLineBehindAnyPrefix) {
  for (const std::string prefix : {"", "[rank0]: ", " 0: ", "gpu07: [default1]:", "2025-03-10T11:00:00Z "}) {
    for (const std::string_view sample :
         {"- name: HF_TOKEN\n  value: «made-up»", "password:\n  «made-up»", "api_key: >-\n  «made-up»",
          "docker login \\\n  -u bob \\\n-p «made-up»", "train --password \\\n  «made-up»", "password «made-up»",
          "«TWFkZQ==»\n-----END PRIVATE KEY-----", "Password:\nKilled", "secret:\n  name: store",
          "- name: HF_TOKEN\n  valueFrom: store"}) {
      std::string lines;
      for (const std::string_view line : split(sample, '\n')) lines.append(prefix).append(line).append("\n");
      const auto [plain, expected] = plain_and_masked(lines);
      EXPECT_EQ(without_secrets(plain), expected);
    }
  }
}

TEST(Mask, FindsASecretInWhatWasCutFromItsLine) {
  std::string part = "rank 3 was refused madeupva...";
  mask_part_of("--password madeupvalue: rank 3 was refused", part);
  EXPECT_EQ(part, "rank 3 was refused REDACTED...");
}

}  // namespace
}  // namespace faultline
