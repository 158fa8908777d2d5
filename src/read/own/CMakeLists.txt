faultline_layer(read_own USES base live_detector live_net live_probe model read_bytes read_jobs)
