faultline_test(incidents_test
  SOURCES incident.cc hccl_test.cc launchers_test.cc nccl_ras_test.cc
  USES base diagnose diagnose_analysis diagnose_runs knowledge knowledge_files model read)
