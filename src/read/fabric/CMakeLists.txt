faultline_layer(read_fabric
  USES base base_process model model_fabric read_bytes read_digest read_fabric_formats
  TEST_USES sim_fabric)
