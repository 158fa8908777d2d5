faultline_test(slow_jobs_test TIMED SOURCES slow_jobs_test.cc USES base base_process)
if(TARGET slow_jobs_test)
  add_dependencies(slow_jobs_test faultline)
endif()
