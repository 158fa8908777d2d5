faultline_layer(cli
  USES ascend_fd base base_process diagnose diagnose_blame diagnose_causes diagnose_decide diagnose_nodes
       diagnose_performance diagnose_propose diagnose_runs diagnose_situation fabric knowledge knowledge_files
       live_collect live_detector live_detector_runtime live_net live_probe live_probe_agent live_record model read
       read_ascend_fd read_bytes read_digest read_jobs read_lines report report_html report_wording
  LIBS CLI11::CLI11
  EXCLUDE main.cc)
set_source_files_properties(parser.cc PROPERTIES COMPILE_DEFINITIONS FAULTLINE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(describe_command.cc PROPERTIES COMPILE_DEFINITIONS FAULTLINE_VERSION="${PROJECT_VERSION}")

faultline_program(faultline SOURCES main.cc USES ascend_fd base cli)
