#include "read/bytes/table.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/strings.h"

namespace faultline {
namespace {

// Each row as "time=power", or the error that ended the reading.
std::string read(std::string_view bytes) {
  MemorySource source(bytes);
  auto table =
      Table::open(source, "t.csv", [](const TableHeader& header) { return header.find({"power"}).has_value(); });
  if (!table) return table.error().what;
  std::string rows;
  while (true) {
    const auto row = table->next();
    if (!row) return row.error().where + ": " + row.error().what;
    if (!*row) return table->date_doubt() ? table->date_doubt()->what : rows;
    const auto power = table->number(*table->header().find({"power"}));
    rows += fmt::format("{}={};", format_time(table->time(*table->header().find({"time"})).value_or(0)),
                        power ? fmt::format("{}", *power) : "none");
  }
}

TEST(Table, GivesTheSameRowsHoweverTheyWereSaved) {
  for (const char* saved : {
           "time,power\n1742046600,1310.5\n1742046660,N/A\n",
           "Export of node 3\r\n\r\nPOWER (W);Time\r\n1310,5;15.03.2025 13:50\r\n;\r\n;15.03.2025 13:51\r\n",
           "time, power [W]\n2025/03/15 13:50:00.000, 1310.50 W\ntime, power [W]\n2025/03/15 13:51:00.000, [N/A]",
           "\"time\",\"power\",\r3/15/25 1:50 PM,\"1,310.5\",\r3/15/25 1:51 PM,-,\r",
           "sep=\t\ntime\tpower\n15-Mar-2025 13:50\t1.3105E+03\n2025年3月15日 下午1:51:00\t\n",
           "time;power\n1742046600000;1.310,5\n2025-03-15T13:51:00Z\n",
           "time,power\n45731.576389,1310.5\n45731.577083,\n",
           "time|power\nMarch 15, 2025 13:50|1 310,5\n15/03/2025 13:51|n/a\n",
       }) {
    EXPECT_EQ(read(saved), "2025-03-15 13:50:00=1310.5;2025-03-15 13:51:00=none;") << saved;
  }
}

TEST(Table, NamesWhatIsAmbiguous) {
  EXPECT_EQ(read("time;power\n1;1,800\n"), "t.csv:2: the number \"1,800\" is ambiguous");
  EXPECT_EQ(read("time,power\n\n1,310,5\n"), "t.csv:3: a row does not fit the header");
  EXPECT_EQ(read("time,power\n03/10/2025 11:00,1\n"), "the date \"03/10/2025 11:00\" is ambiguous");
  EXPECT_EQ(read("time,power\n1.74E+09,1\n"), "t.csv:2: the time \"1.74E+09\" has lost its last digits");
  EXPECT_EQ(read("a,b\n1,2\n"), "no header row with the columns needed");
}

TEST(Table, ALaterCellSettlesAnAmbiguousOne) {
  EXPECT_EQ(read("time;power\n1;1,800\n2;2,5\n"), "1970-01-01 00:00:01=1.8;1970-01-01 00:00:02=2.5;");
  EXPECT_EQ(read("time;power\n1;1,800\n2;2.5\n"), "1970-01-01 00:00:01=1800;1970-01-01 00:00:02=2.5;");
}

TEST(Table, AColumnsOwnCellsCountBeforeTheOthers) {
  EXPECT_EQ(read("time;power;loss\n1;4.825;2.5\n2;980;2.4\n"), "1970-01-01 00:00:01=4825;1970-01-01 00:00:02=980;");
  EXPECT_EQ(read("time;loss;power\n1;2.5;4.825\n2;2.4;9,5\n"), "1970-01-01 00:00:01=4825;1970-01-01 00:00:02=9.5;");
  EXPECT_EQ(read("time;power\n1741604404.8;4.825\n"), "t.csv:2: the number \"4.825\" is ambiguous");
  EXPECT_EQ(read("time;power (W);fan (W);loss\n1;4.825;593;2.5\n"), "t.csv:2: the number \"4.825\" is ambiguous");
  EXPECT_EQ(read("time;power (W);batch;loss\n1;4.825;512;2.5\n"), "1970-01-01 00:00:01=4.825;");
  EXPECT_EQ(read("time;a;b;power\n1;2.5;0,5;4.825\n"), "t.csv:2: the number \"4.825\" is ambiguous");
}

TEST(Table, PassesOverTotals) {
  for (const char* row :
       {"Total,9,", "Grand Total:,9,", "3,9,TOTAL", "Average,9,", "\xBA\xCF\xBC\xC6,9,", "3,9,gpu01 汇总"}) {
    EXPECT_EQ(read(fmt::format("time,power,op\n1,4,sum\n{}\n2,5,max\n", row)),
              "1970-01-01 00:00:01=4;1970-01-01 00:00:02=5;")
        << row;
  }
}

TEST(Table, StreamsPastItsBufferAndRefusesAnEndlessRow) {
  std::string bytes = "time,power\r\n";
  for (int row = 0; row < 3000; ++row) bytes += "1,2" + std::string(200, ' ') + "\r\n";
  EXPECT_EQ(split(read(bytes), '=').size(), 3001U);
  EXPECT_EQ(read(bytes + "\"" + std::string(2 * kLongestTableRow, 'x')), "t.csv:3002: a row is too long");
}

}  // namespace
}  // namespace faultline
