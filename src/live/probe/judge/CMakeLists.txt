faultline_layer(live_probe_judge USES base base_output live_probe model)
