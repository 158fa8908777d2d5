if(NOT FAULTLINE_TESTS)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_test(NAME outputs_test COMMAND Python3::Interpreter -B tests/outputs/outputs_test.py
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(outputs_test PROPERTIES TIMEOUT 600 ENVIRONMENT "FAULTLINE=$<TARGET_FILE:faultline>")
