faultline_layer(fabric USES base fabric_health fabric_rails model model_fabric)
