// simulate-fabric FORMAT GROUPS FAULTS [SEED [HOSTS RAILS]]: prints a cluster, by default of 32 hosts and 8 rails a
// group.
#include <cstdio>

#include "base/strings.h"
#include "sim/fabric/cluster.h"

int main(int argc, char** argv) {
  using namespace faultline;
  const std::map<std::string_view, std::string (*)(const sim::Cluster&)> writers = {
      {"ibnetdiscover", sim::to_ibnetdiscover},
      {"db_csv", sim::to_db_csv},
      {"net_dump", sim::to_net_dump},
      {"lst", sim::to_lst},
      {"csv", sim::to_cable_csv},
      {"lldp", sim::to_lldp}};
  const std::vector<std::string_view> words(argv, argv + argc);
  const auto number = [&](std::size_t i, int fallback) {
    return i < words.size() ? to_int(words[i]).value_or(-1) : fallback;
  };
  if (words.size() < 4 || !writers.contains(words[1]) || number(2, 0) < 1 || number(3, 0) < 0 || number(5, 1) < 1 ||
      number(6, 1) < 1) {
    std::fputs("usage: simulate-fabric ibnetdiscover|db_csv|net_dump|lst|csv|lldp GROUPS FAULTS [SEED [HOSTS RAILS]]\n",
               stderr);
    return 2;
  }
  const int hosts = number(5, 32);
  const sim::Shape shape{
      .groups = number(2, 0), .rails = number(6, 8), .hosts = hosts, .uplinks = hosts, .spare_ports = 0};
  sim::Cluster cluster = sim::build_cluster(shape);
  std::mt19937 random(number(4, 1));
  sim::miscable(cluster, shape, number(3, 0), random);
  const std::string text = writers.at(words[1])(cluster);
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() ? 0 : 1;
}
