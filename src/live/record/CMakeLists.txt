faultline_layer(live_record TIMED USES base base_output base_process model read_bytes read_metrics)
