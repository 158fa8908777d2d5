faultline_layer(live_record TIMED USES base base_output base_process live_net model read_bytes read_metrics)
