faultline_layer(live_record TIMED USES base base_process model read_bytes read_metrics)
