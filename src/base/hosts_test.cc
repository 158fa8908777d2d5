#include "base/hosts.h"

#include <gtest/gtest.h>

namespace faultline {
namespace {

TEST(HostList, ExpandsRangesAndRefusesWhatIsNoName) {
  EXPECT_EQ(
      expand_hosts("gpu[08-10,3],a r[1-2]n[1-2].ib,a"),
      (std::vector<std::string>{"gpu08", "gpu09", "gpu10", "gpu3", "a", "r1n1.ib", "r1n2.ib", "r2n1.ib", "r2n2.ib"}));
  for (const char* wrong : {"", "n[", "n[]", "n[3-1]", "n[a]", "-w", "a/b", "n]", "n[1-999][1-999]", "(null)"}) {
    EXPECT_FALSE(expand_hosts(wrong)) << wrong;
  }
}

TEST(HostNames, LoseTheirDomainWhileAddressesStayWhole) {
  for (const char* address : {"10.0.0.1", "10.0.0.1%bond0", "fe80::1", "::ffff:10.0.0.1"})
    EXPECT_EQ(short_host(address), address);
  EXPECT_EQ(short_host("GPU7.cluster.local"), "GPU7");
  EXPECT_EQ(short_host("3f9c.cluster.local"), "3f9c");
  EXPECT_EQ(short_host("10-0-0-1.pod.local"), "10-0-0-1");
  EXPECT_EQ(host_key("GPU7.cluster.local"), host_key("gpu7"));
  EXPECT_NE(host_key("10.0.0.1"), host_key("10.0.0.2"));
}

}  // namespace
}  // namespace faultline
