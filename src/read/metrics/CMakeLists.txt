faultline_layer(read_metrics USES base model read_bytes)
