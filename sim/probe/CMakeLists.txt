faultline_layer(sim_probe USES base live_net live_probe model TEST_USES report)
