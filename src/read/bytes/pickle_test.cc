#include "read/bytes/pickle.h"

#include <gtest/gtest.h>

#include "base/strings.h"

namespace faultline {
namespace {

using namespace std::string_literals;

// One value, as Python writes it with protocols 2 and 5.
const std::vector<std::string> kPickles = {
    "\200\002}q\000(X\001\000\000\000nq\001]q\002(K\000K\377M\000\001J\377\377\377\377\212\006\000\000"
    "\000\000\000\001\212\006\000\000\000\000\000\377\212\011\000\000\000\000\000\000\000\000@eX\001\000"
    "\000\000sq\003X\003\000\000\000\351\224\231q\004\205q\005X\001\000\000\000tq\006()K\001K\002\206q"
    "\007K\001K\002K\003\207q\010(K\001K\002K\003K\004tq\011tq\012X\001\000\000\000oq\013]q\014(N\210\211"
    "G\077\370\000\000\000\000\000\000eK\007]q\015(X\001\000\000\000xq\016K\001eX\005\000\000\000againq"
    "\017h\015u."s,
    "\200\005\225\213\000\000\000\000\000\000\000}\224(\214\001n\224]\224(K\000K\377M\000\001J\377\377"
    "\377\377\212\006\000\000\000\000\000\001\212\006\000\000\000\000\000\377\212\011\000\000\000\000\000"
    "\000\000\000@e\214\001s\224\214\003\351\224\231\224\205\224\214\001t\224()K\001K\002\206\224K\001K"
    "\002K\003\207\224(K\001K\002K\003K\004t\224t\224\214\001o\224]\224(N\210\211G\077\370\000\000\000"
    "\000\000\000eK\007]\224(\214\001x\224K\001e\214\005again\224h\015u."s,
};

TEST(Pickle, ReadsPlainData) {
  for (const std::string& bytes : kPickles) {
    EXPECT_EQ(parse_pickle(bytes).value().dump(),
              R"({"n":[0,255,256,-1,1099511627776,-1099511627776,1.1805916207174113e+21],"s":["错"],)"
              R"("t":[[],[1,2],[1,2,3],[1,2,3,4]],"o":[null,true,false,1.5],"7":["x",1],"again":["x",1]})");
  }
}

TEST(Pickle, RefusesEveryTruncation) {
  for (const std::string& bytes : kPickles) {
    for (std::size_t size = 2; size < bytes.size(); ++size) {
      EXPECT_EQ(parse_pickle(bytes.substr(0, size)).error().why, "it is cut short") << size;
    }
  }
}

TEST(Pickle, RefusesObjectsAndEndlessExpansion) {
  std::string doubling = "N";
  for (int level = 0; level < 60; ++level) doubling += "2\x86";
  const std::vector<std::pair<std::string, const char*>> cases = {
      {"ccollections\012OrderedDict\012q\000)Rq\001."s, "Python objects"},
      {"])R.", "Python objects"},
      {doubling + ".", "expands to more than"},
      {"N" + std::string(500, '\x85') + ".", "nested more than"},
      {"]2a.", "nested more than"},
      {"h\x05.", "damaged"},
      {"Ne.", "damaged"},
      {"}(Nu.", "damaged"},
      {"X\xff\xff\xff\x7fshort.", "cut short"},
  };
  for (const auto& [body, why] : cases) {
    const Result<Json> parsed = parse_pickle("\x80\x02" + body);
    ASSERT_FALSE(parsed) << why;
    EXPECT_TRUE(contains(parsed.error().why, why)) << parsed.error().why;
  }
}

}  // namespace
}  // namespace faultline
