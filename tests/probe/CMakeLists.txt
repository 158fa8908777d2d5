if(NOT FAULTLINE_TESTS)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
foreach(name loopback bed)
  add_test(NAME probe_${name}_test COMMAND Python3::Interpreter -B tests/probe/${name}_test.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(probe_${name}_test PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 COST 100
                       ENVIRONMENT "FAULTLINE=$<TARGET_FILE:faultline>;PYTHONPATH=${PROJECT_SOURCE_DIR}/sim/probe")
endforeach()
set_tests_properties(probe_bed_test PROPERTIES LABELS once)
