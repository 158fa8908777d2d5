faultline_layer(sim_detector USES base live_detector live_net)
