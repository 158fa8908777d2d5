faultline_layer(read_own USES base live_detector live_net model read_bytes read_jobs)
