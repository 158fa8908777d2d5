faultline_layer(read_probe USES base model read_bytes read_jobs)
