faultline_test(fabric_command_test SOURCES command_test.cc USES base base_process sim_fabric)
if(FAULTLINE_TESTS)
  add_dependencies(fabric_command_test faultline)
endif()
