faultline_test(incidents_test
  SOURCES incident.cc hccl_test.cc launchers_test.cc nccl_ras_test.cc runs_test.cc sweeps_test.cc
  USES base diagnose diagnose_blame diagnose_causes diagnose_decide diagnose_network diagnose_nodes
       diagnose_performance diagnose_propose diagnose_runs diagnose_situation fabric fabric_health fabric_rails
       knowledge knowledge_files model model_fabric read read_probe report_wording)
