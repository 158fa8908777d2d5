faultline_layer(sim_probe
  USES base live_net live_probe live_probe_judge live_probe_report model
  TEST_USES read_probe report report_probe)
