faultline_layer(live_probe_leader
  USES base base_output live_net live_probe live_probe_agent live_probe_judge live_probe_report model model_fabric
       read_fabric report)
