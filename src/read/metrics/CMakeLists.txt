faultline_layer(read_metrics USES base knowledge_secrets model read_bytes)
