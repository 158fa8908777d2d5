faultline_test(diagnose_properties_test
  SOURCES incident.cc blame_test.cc distraction_test.cc invariance_test.cc kept_files_test.cc partial_input_test.cc
          tuned_scanner_test.cc
  USES base knowledge knowledge_files model read read_bytes read_digest read_jobs read_lines sim_job)
if(FAULTLINE_TESTS)
  add_dependencies(diagnose_properties_test faultline)
  target_link_libraries(diagnose_properties_test PRIVATE PkgConfig::re2)
endif()
if(FAULTLINE_SANITIZERS STREQUAL "thread")
  add_test(NAME diagnose_threads_test COMMAND nice $<TARGET_FILE:diagnose_properties_test> --gtest_filter=*Thread*
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
