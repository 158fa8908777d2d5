faultline_layer(cli_live
  USES base base_output base_process cli knowledge knowledge_files live_collect live_collect_cluster live_collect_find
       live_detector live_detector_runtime live_net live_probe live_probe_agent live_probe_judge live_probe_leader
       live_record model read read_bytes read_digest)
