#include <gtest/gtest.h>

#include "base/strings.h"
#include "fabric/assessment.h"
#include "read/fabric/test_support.h"

namespace faultline::fabric::testing {
namespace {

constexpr std::array kInfinibandWriters = {sim::to_db_csv, sim::to_ibnetdiscover, sim::to_net_dump, sim::to_lst};

std::string replaced(std::string_view text, char old, std::string_view with) {
  std::string out;
  for (const char c : text) out += c == old ? with : std::string_view(&c, 1);
  return out;
}

TEST(Readers, AgreeHoweverATerminalMangledTheFile) {
  const sim::Cluster cluster = sim::build_cluster({});
  const Lines cables = host_cables(survey_of(sim::to_cable_csv(cluster)).topology);
  ASSERT_EQ(cables.size(), 64U);
  for (const auto write : kInfinibandWriters) {
    const std::string text = write(cluster);
    const std::string in_terminal =
        "=~=~= PuTTY log =~=~=\n\x1b[1m[root@sm ~]#\x1b[0m cat dump\n" + text + "[root@sm ~]# ";
    for (const std::string& form : {text, replaced(text, '\t', ""), replaced(text, '\t', "    "),
                                    replaced(in_terminal, '\n', "\r\n"), text.substr(0, text.size() - 1)}) {
      const Survey survey = survey_of(form);
      EXPECT_EQ(host_cables(survey.topology), cables) << form.substr(0, 300);
      EXPECT_EQ(assess(survey).inventory.links, 96U);
      EXPECT_TRUE(survey.coverage.skipped.empty()) << form.substr(0, 300);
    }
  }
}

TEST(Readers, SayThatADumpIsCutOffAndInventNothing) {
  const sim::Cluster cluster = sim::build_cluster({.hosts = 4, .uplinks = 2});
  for (const auto write : kInfinibandWriters) {
    const std::string text = write(cluster);
    for (std::size_t size = 700; size < text.size() - 60; size += 211) {
      for (const std::size_t cut : {size, text.rfind('\n', size) + 1}) {
        const Survey survey = survey_of(text.substr(0, cut));
        const Assessment found = assess(survey);
        ASSERT_TRUE(survey.any_cut_off) << text.substr(cut - 200, 200);
        ASSERT_TRUE(found.order.steps.empty() && found.missing_uplinks.empty() && found.rails.missing_adapters.empty());
        ASSERT_NE(found.rails.rail_optimized(), std::optional(false));
      }
    }
  }
}

TEST(Readers, CountDamagedLines) {
  std::string text = sim::to_ibnetdiscover(sim::build_cluster({}));
  text.replace(text.find("\"H-"), 8, "\"H-zzzzz");
  const Survey survey = survey_of(text);
  ASSERT_EQ(survey.coverage.skipped.size(), 1U);
  EXPECT_TRUE(contains(survey.coverage.skipped[0].reason.en, "1 of its lines are damaged"));
}

TEST(Readers, FilesOfOneRunAreOneSnapshot) {
  const sim::Cluster cluster = sim::build_cluster({});
  Files files;
  for (const auto write : kInfinibandWriters) files.emplace_back(fmt::format("run/{}", files.size()), write(cluster));
  const Survey survey = survey_of(files);
  EXPECT_FALSE(survey.earlier);
  EXPECT_EQ(assess(survey).inventory.links, 96U);
}

TEST(Readers, KnowEachToolsSpelling) {
  struct Case {
    const char* story;
    Files files;
    Lines cables;
  };
  const std::string json = R"({"eth0": {"chassis": {"sw1": {"id": {"type": "mac", "value": "aa:01"}}},
                                        "port": {"id": {"type": "ifname", "value": "swp1"}}}})";
  const auto hccn = [](const char* port) {
    return fmt::format(
        "Chassis ID TLV\n\tMAC: aa:01\nPort ID TLV\n\tIfname: {}\nTime to Live TLV\n\t120\n"
        "System Name TLV\n\tsw1\nEnd of LLDPDU TLV\n",
        port);
  };
  const std::vector<Case> cases = {
      {"ibnetdiscover -p",
       {{"f",
         "CA     3  1 0xb1 4x HDR - SW     1  2 0xa1 ( 'n1 mlx5_0' - 'sw1' )\n"
         "SW     1  2 0xa1 4x HDR - CA     3  1 0xb1 ( 'sw1' - 'n1 mlx5_0' )\n"
         "SW     1  3 0xa1 4x ???                                    'sw1'\n"}},
       {"n1 mlx5_0 > sw1:2"}},
      {"iblinkinfo",
       {{"f",
         "CA: n1 mlx5_0:\n  0xb1  3  1[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>  1  2[  ] \"sw1\" ( )\n"
         "Switch: 0xa1 sw1:\n  1  1[  ] ==(   Down/ Polling)==>   [  ] \"\" ( )\n"
         "  1  2[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>  3  1[  ] \"n1 mlx5_0\" ( )\n"}},
       {"n1 mlx5_0 > sw1:2"}},
      {"iblinkinfo -l",
       {{"f",
         "0xa1 \"    sw1\"  1  1[  ] ==(   Down/ Polling)==>   [  ] \"\" ( )\n"
         "0xa1 \"    sw1\"  1  2[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>  0xb1  3  1[  ] \"n1 mlx5_0\" ( )\n"
         "0xb1 \"n1 mlx5_0\"  3  1[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>  0xa1  1  2[  ] \"sw1\" ( )\n"}},
       {"n1 mlx5_0 > sw1:2"}},
      {"net_dump_ext",
       {{"f",
         "Ty : # : #IB : GUID : LID : Sta : LWA : LSA : Conn LID (#) : Symbol BER : Node Desc\n"
         "SW : 1/1/2 : 2 : 0xa1 : 1 (0x1 ) : ACT : 4x : 100 : 3 (B9D0F0/0/0/1) :  : \"MF0;sw1:MQM9700/U1\"\n"
         "CA : B9D0F0/0/0/1 : 1 : 0xb1 : 3 (0x3 ) : ACT : 4x : 100 : 1 (1/1/2) : 1e-20 : \"n1 mlx5_0\"\n"}},
       {"n1 mlx5_0 > sw1:2"}},
      {"lldpctl -f json, a file a host",
       {{"lldp/n1.json", "{\"lldp\": {\"interface\": " + json + "}}"}},
       {"n1 eth0 > sw1:swp1"}},
      {"or a folder a host",
       {{"site/n1/lldpctl.json", "{\"lldp\": {\"interface\": [" + json + "]}}"}},
       {"n1 eth0 > sw1:swp1"}},
      {"lldpctl as text, after a prompt",
       {{"f",
         "root@n1:~# lldpctl\nLLDP neighbors:\nInterface:    eth0, via: LLDP, RID: 1\n  Chassis:\n"
         "    ChassisID:    mac aa:01\n    SysName:      sw1\n  Port:\n    PortID:       mac aa:02\n"
         "    PortDescr:    swp1\n"}},
       {"n1 eth0 > sw1:swp1"}},
      {"a host that hears its own virtual functions",
       {{"f",
         "# host: n1\nlldp.a.chassis.name=me\nlldp.a.port.ifname=b\nlldp.b.chassis.name=me\nlldp.b.port.ifname=a\n"
         "lldp.eth0.100.chassis.name=sw1\nlldp.eth0.100.chassis.descr=two\nlines\nlldp.eth0.100.port.local=7\n"}},
       {"n1 eth0.100 > sw1:7"}},
      {"hccn_tool in a loop",
       {{"n1.txt", hccn("400GE1/0/1") + hccn("400GE1/0/2")}},
       {"n1 device 0 > sw1:400GE1/0/1", "n1 device 1 > sw1:400GE1/0/2"}},
      {"hccn_tool with its command",
       {{"n1.txt", "hccn_tool -i 5 -lldp -g\n" + hccn("400GE1/0/1")}},
       {"n1 device 5 > sw1:400GE1/0/1"}},
      {"hccn_tool, a file a device",
       {{"n1/lldp_3.txt", hccn("p3")}, {"n2/lldp_3.txt", hccn("p4")}},
       {"n1 device 3 > sw1:p3", "n2 device 3 > sw1:p4"}},
      {"a spreadsheet with a title and merged cells",
       {{"f", "Rack 7;;;\r\nHostname;NIC;Leaf;Switch Port\r\nn1;mlx5_0;sw1;1\r\n;mlx5_1;sw2;1\r\n"}},
       {"n1 mlx5_0 > sw1:1", "n1 mlx5_1 > sw2:1"}},
      {"whole numbers with a point", {{"f", "host,hca,switch,port\nn1,eth0,sw1,31.0\n"}}, {"n1 eth0 > sw1:31"}},
      {"descriptions without a blank",
       {{"f",
         "CA 3 1 0xb1 4x HDR - SW 1 2 0xa1 ( 'n1_mlx5_0' - 'sw1' )\nSW 1 2 0xa1 4x HDR - CA 3 1 0xb1 ( 'sw1' - "
         "'n1_mlx5_0' )\n"}},
       {"n1 mlx5_0 > sw1:2"}},
      {"in Chinese", {{"f", "主机,网卡,交换机,端口\nn1,eth0,叶1,3\n"}}, {"n1 eth0 > 叶1:3"}},
  };
  for (const Case& c : cases) {
    const Survey survey = survey_of(c.files);
    EXPECT_EQ(host_cables(survey.topology), c.cables) << c.story;
    EXPECT_TRUE(survey.coverage.skipped.empty()) << c.story;
  }
}

TEST(Readers, JoinAddressesToAdapters) {
  const std::string cabling =
      "Switch 8 \"S-a1\" # \"sw1\"\n[1] \"H-0002c90300000118\"[1] # \"n1 mlx5_0\" lid 2 4xHDR\n\n"
      "Ca 1 \"H-0002c90300000118\" # \"n1 mlx5_0\"\n[1] \"S-a1\"[1] # lid 2 lmc 0 \"sw1\" lid 1 4xHDR\n";
  const std::string link = "mlx5_0 -> ../../devices/pci0001:b0/0001:b0:01.0/0001:b8:00.0/infiniband/mlx5_0\n";
  const std::string guid = "/sys/class/infiniband/mlx5_0/node_guid:0002:c903:0000:0118\n";
  const Lines listings = {
      "host,device,guid,pci_address\nn1,mlx5_0,0x0002c90300000118,0001:b8:00.0\n",
      "0x2c90300000118,0001:b8:00.0\n",
      "n1: mlx5_0 0002:c903:0000:0118 /sys/devices/pci0001:b0/0001:b8:00.0\n",
      guid + "/sys/class/infiniband/mlx5_0/sys_image_guid:0002:c903:0000:9999\n" +
          "/sys/class/infiniband/mlx5_0/device/uevent:PCI_SLOT_NAME=0001:b8:00.0\n",
      "total 0\nlrwxrwxrwx 1 root root 0 Mar 10 11:00 " + link + guid,
      "lrwxrwxrwx 1 root root 0 Mar 10 11:00 " + link,
      ("==> /sys/class/infiniband/mlx5_0/node_guid <==\n0002:c903:0000:0118\n\n"
       "==> /sys/class/infiniband/mlx5_0/device/uevent <==\nDRIVER=mlx5_core\nPCI_SLOT_NAME=0001:b8:00.0\n"),
  };
  for (const std::string& listing : listings) {
    const Survey survey = survey_of({{"cabling", cabling}, {"hosts/n1.txt", listing}});
    const Port& port = survey.topology.port(host_links(survey.topology).at(0).adapter_port);
    EXPECT_EQ(format_pci(port.pci.value_or(PciAddress{})), "0001:b8:00.0") << listing;
  }
}

TEST(Readers, LeaveLogsAlone) {
  for (const std::string_view text :
       {"[ 12.3] mlx5_core 0000:b8:00.0: Port module event: module 0, Cable plugged\n",
        "Switch to the new stream\nCall trace:\n", "time,host,device,switch,port\n1,a,b,c,2\n"}) {
    EXPECT_FALSE(recognise({.head = text})) << text;
  }
}

}  // namespace
}  // namespace faultline::fabric::testing
