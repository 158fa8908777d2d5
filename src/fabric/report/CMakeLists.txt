faultline_layer(fabric_report USES base fabric fabric_health fabric_rails model model_fabric)
