# The libFuzzer programs, which scripts/fuzz builds and runs. As a test, each has a short run on its seeds.
if(NOT FAULTLINE_SANITIZERS MATCHES "fuzzer")
  return()
endif()

add_link_options(-fsanitize=fuzzer)
faultline_program(ascend_fd_fuzz
  SOURCES ascend_fd_fuzz.cc
  USES ascend_fd base knowledge knowledge_files model read read_ascend_fd read_bytes read_jobs read_lines)
faultline_program(collect_fuzz
  SOURCES collect_fuzz.cc
  USES base knowledge knowledge_files live_collect live_collect_cluster live_collect_find live_net model read_bytes)
faultline_program(detector_fuzz SOURCES detector_fuzz.cc USES base live_detector live_net)
faultline_program(digest_fuzz SOURCES digest_fuzz.cc USES base model read_bytes read_digest)
faultline_program(document_fuzz SOURCES document_fuzz.cc USES base model read_bytes)
faultline_program(fabric_fuzz
  SOURCES fabric_fuzz.cc
  USES base fabric fabric_health fabric_ibdiagnet fabric_rails fabric_report model model_fabric read_bytes read_fabric
       read_fabric_formats)
faultline_program(log_fuzz
  SOURCES log_fuzz.cc
  USES base diagnose diagnose_blame diagnose_causes diagnose_decide diagnose_network diagnose_nodes
       diagnose_performance diagnose_propose diagnose_runs diagnose_situation fabric fabric_health fabric_rails
       knowledge knowledge_files model model_fabric read read_bytes read_digest read_jobs read_lines report report_html
       report_wording)
faultline_program(metrics_fuzz SOURCES metrics_fuzz.cc USES base diagnose_performance model read_bytes read_metrics)
faultline_program(node_state_fuzz
  SOURCES node_state_fuzz.cc
  USES base diagnose_nodes knowledge knowledge_files model read_bytes read_jobs read_lines read_nodes)
faultline_program(pickle_fuzz SOURCES pickle_fuzz.cc USES base read_bytes)
faultline_program(probe_fuzz
  SOURCES probe_fuzz.cc
  USES base live_probe live_probe_agent live_probe_judge model read_probe report_probe)
faultline_program(rules_fuzz SOURCES rules_fuzz.cc USES base knowledge knowledge_files model)

add_dependencies(log_fuzz simulate-job)

get_directory_property(programs BUILDSYSTEM_TARGETS)
foreach(program IN LISTS programs)
  string(REGEX REPLACE "_fuzz$" "" name ${program})
  add_test(NAME ${program} COMMAND nice fuzz/run.sh ${PROJECT_BINARY_DIR} ${name} -seed=1 -max_total_time=3
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${program} PROPERTIES TIMEOUT 900)
endforeach()
