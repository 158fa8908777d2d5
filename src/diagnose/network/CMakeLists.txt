faultline_layer(diagnose_network
  USES base fabric fabric_health fabric_rails fabric_report model model_fabric read_bytes read_fabric
       read_fabric_formats report_probe
  TEST_USES read_probe sim_fabric)
