faultline_layer(fabric_health
  USES base model model_fabric read_bytes
  TEST_USES fabric fabric_rails fabric_report read_fabric read_fabric_formats sim_fabric)
