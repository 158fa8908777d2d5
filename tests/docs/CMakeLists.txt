if(NOT FAULTLINE_TESTS)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
foreach(name docs docs_checks completions)
  add_test(NAME ${name}_test COMMAND Python3::Interpreter -B tests/docs/${name}_test.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name}_test PROPERTIES TIMEOUT 900 LABELS once ENVIRONMENT FAULTLINE=$<TARGET_FILE:faultline>)
endforeach()
set_tests_properties(docs_test PROPERTIES COST 100)
