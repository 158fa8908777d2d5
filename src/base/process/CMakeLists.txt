faultline_layer(base_process TIMED USES base)
