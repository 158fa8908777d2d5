faultline_layer(read_fabric
  USES base base_output base_process model model_fabric read_bytes read_digest read_fabric_formats
  TEST_USES fabric fabric_health fabric_rails sim_fabric)
