faultline_test(slow_jobs_test TIMED SOURCES slow_jobs_test.cc USES base base_process live_record model read_metrics)
if(TARGET slow_jobs_test)
  add_dependencies(slow_jobs_test faultline)
  # It measures who gets a processor.
  set_tests_properties(slow_jobs_test PROPERTIES RUN_SERIAL ON LABELS "alone;once")
endif()
