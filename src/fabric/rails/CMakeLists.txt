faultline_layer(fabric_rails
  USES base model model_fabric read_bytes
  TEST_USES fabric fabric_health fabric_report read_fabric read_fabric_formats sim_fabric)
