faultline_layer(live_probe USES base base_output model TEST_USES live_net live_probe_agent)
