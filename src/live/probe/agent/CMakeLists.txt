faultline_layer(live_probe_agent USES base live_net live_probe model)
