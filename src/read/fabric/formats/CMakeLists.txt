faultline_layer(read_fabric_formats USES base model model_fabric read_bytes)
