faultline_layer(live_collect TIMED
  USES base base_output base_process knowledge knowledge_files knowledge_secrets live_collect_find live_net live_record
       model model_fabric read read_ascend_fd read_bytes read_digest read_fabric read_fabric_formats read_jobs
       read_lines read_metrics
  LIBS PkgConfig::archive PkgConfig::re2
  TEST_USES live_collect_cluster read_own)
set_source_files_properties(clean_many.cc PROPERTIES COMPILE_DEFINITIONS FAULTLINE_VERSION="${PROJECT_VERSION}")
