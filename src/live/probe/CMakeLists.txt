faultline_layer(live_probe USES base model TEST_USES live_net live_probe_agent)
