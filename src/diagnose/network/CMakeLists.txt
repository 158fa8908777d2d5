faultline_layer(diagnose_network
  USES base fabric fabric_health fabric_rails model model_fabric read_bytes read_fabric read_fabric_formats)
