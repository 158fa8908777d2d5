"""Folders in the form that ascend-fd's own `parse` gives them, written here."""

from site_folder import SiteTest, joins, plog, waits_for_link

ECC = plog(8, "11:00:30", "HBM MULTI BIT ECC, Uncorrectable ECC, device_id=0, event_id=0x80e01801", module="RUNTIME")


def event(code, text, kind, file, device="Unknown", time="2025-03-10 11:00:30.000000"):
    found = {"event_code": code, "key_info": text, "type": kind, "source_file": file, "source_device": device}
    return {**found, "occur_time": time, "occurrence": [[time, text]]}


def process(pid, rank, errors="", **more):
    base = {"vNic_ip": "", "timeout_param": {}, "logic_device_id": "0", "phy_device_id": "4"}
    base["rank_map"] = {"10.0.0.1%eth0_60000_0_17": {"rank_id": str(rank), "rank_num": 2}}
    error = {"first_error_time": "2025-03-10-11:00:30.000000" if errors else "9999-12-31-23:59:59.999999"}
    shown = {"normal": [joins(pid, rank)], "error": errors.splitlines(keepends=True)}
    return {str(pid): {"pid": str(pid), "base": base, "error": error, "show_logs": shown, **more}}


class CleanedTest(SiteTest):
    def clean(self, node, *events, prefix="ascend-"):
        by_code = {one["event_code"]: [one] for one in events}
        causes = {code: {"events_attribute": listed} for code, listed in by_code.items()}
        start = {"parse_version": "7.3.0"}
        self.write(
            f"in/{node}/{prefix}kg-parser.json", {**start, "parse_build_time": "", "driver_version": "24.1", **by_code}
        )
        self.write(f"in/{node}/{prefix}kg-analyzer.json", {**start, "response": {"Unknown": {"root_causes": causes}}})

    def clean_link_timeout(self, error=""):
        for pid, rank, errors in [(7, 0, waits_for_link(7, 0, 1)), (8, 1, error)]:
            self.write(f"in/worker-{rank}/plog-parser-{pid}-{int(bool(errors))}.log", joins(pid, rank) + errors)
            self.write(f"in/worker-{rank}/ascend-rc-parser.json", process(pid, rank, errors))

    def test_a_line_counts_once_in_whichever_files_are_left(self):
        self.clean_link_timeout(ECC)
        self.clean("worker-1", event("0x80E01801", ECC.strip(), "CANN_Plog", "plog-8_20250310110000000.log", "4"))
        for name in [
            "plog-parser-8-1.log",
            "ascend-rc-parser.json",
            "ascend-kg-parser.json",
            "ascend-kg-analyzer.json",
        ]:
            with self.subTest(name):
                report = self.diagnose("in")
                (finding,) = (one for one in report["findings"] if one["id"] == "cann.hbm-ecc")
                self.assertEqual((finding["count"], finding["where"][0]["node"]), (1, "worker-1"))
                self.assertTrue(finding["evidence"][0]["file"].startswith(f"worker-1/{name}"))
                self.assertIn("cleaned by ascend-fd", " ".join(report["coverage"]["notes"]))
            (self.folder / "in/worker-1" / name).unlink()

    def test_an_event_of_the_node_explains_a_silent_rank(self):
        self.clean_link_timeout()
        self.assertEqual(self.diagnose("in")["verdict"]["category"], "hang")
        killed = "Mar 10 11:00:30 n kernel: Out of memory: Killed process 8 (python3) total-vm:9kB"
        self.clean("worker-1", event("Comp_OS_Kernel_Mem_08", killed, "OS", "messages"), prefix="")
        verdict = self.diagnose("in")["verdict"]
        self.assertEqual((verdict["category"], verdict["culprits"][0]["rank"]), ("host-memory", 1))
        self.assertEqual((verdict["evidence"][0]["text"], verdict["evidence"][0]["line"]), (killed, None))
        report = self.diag("in")
        self.assertEqual(report["Root_Cluster"]["root_cause_device"], ["worker-1 device-4"])
        self.assertEqual(report["Knowledge_Graph"]["version_info"], {"driver_version": "24.1"})

    def test_what_no_rule_knows_is_listed_under_its_code_and_convicts_nobody(self):
        self.clean(
            "worker-0",
            event("Site_Code_9", "the moon is in the wrong phase", "TrainLog", "rank-0.txt"),
            event(
                "Comp_Network_Custom_05",
                "hccn_tool -i 2 -optical -g\npresent : not present",
                "",
                "npu_info_before/after.txt",
                "2",
            ),
        )
        self.assertEqual(self.diagnose("in")["verdict"]["outcome"], "inconclusive")
        sources = {code: fault["fault_source"] for code, fault in self.faults(self.diag("in")).items()}
        self.assertEqual(sources, {"Comp_Network_Custom_05": ["worker-0 device-2"], "Site_Code_9": ["worker-0"]})

    def test_a_wait_on_the_device_is_known_only_from_its_key(self):
        self.write("in/a/ascend-rc-parser.json", process(7, 0, aicpu_notify_wait_remote="10.0.0.1%eth0_60000_0_17:1"))
        self.write("in/b/ascend-rc-parser.json", process(8, 1))
        cluster = self.diag("in")["Root_Cluster"]
        self.assertEqual((cluster["fault_description"]["code"], cluster["root_cause_device"]), (109, ["b device-4"]))

    def test_a_damaged_or_unused_file_is_listed(self):
        self.clean_link_timeout()
        self.write("in/worker-0/ascend-kg-parser.json", '{"parse_version": "7.3.0", "A": [{"key_info": "KeyError: 3')
        self.write("in/worker-1/server-info.json", {"container_ip": "", "link_error_info": {"29.0.0.1": ["29.0.0.2"]}})
        report = self.diagnose("in")
        skipped = [one["file"] for one in report["coverage"]["skipped"]]
        self.assertEqual(sorted(skipped), ["worker-0/ascend-kg-parser.json", "worker-1/server-info.json"])
        self.assertEqual(report["verdict"]["culprits"][0]["rank"], 1)

    def test_a_file_is_read_below_a_comment(self):
        self.write("in/w/ascend-kg-parser.json", '// copied from the ticket\n{"A": [{"key_info": "KeyError: 3"}]}')
        self.assertIn("KeyError: 3", self.diagnose("in")["verdict"]["summary"])
