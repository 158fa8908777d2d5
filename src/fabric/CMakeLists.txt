faultline_layer(fabric
  USES base base_output base_process model read_bytes read_digest
  LIBS PkgConfig::re2
  TEST_USES sim_fabric)
