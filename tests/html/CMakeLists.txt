if(NOT FAULTLINE_TESTS)
  return()
endif()

faultline_program(sample-report
  SOURCES sample_report.cc
  USES base live_probe live_probe_judge live_probe_report model report report_html sim_probe)
target_compile_options(sample-report PRIVATE -O0)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
# A distribution's jsonschema serves only its own Python, which need not be the first on PATH.
execute_process(COMMAND ${Python3_EXECUTABLE} -c "import jsonschema" RESULT_VARIABLE lacks_it OUTPUT_QUIET ERROR_QUIET)
set(python ${Python3_EXECUTABLE})
if(lacks_it AND EXISTS /usr/bin/python3)
  set(python /usr/bin/python3)
endif()

foreach(name content browser schema)
  add_test(NAME report_${name}_test COMMAND ${python} -B tests/html/${name}_test.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(report_${name}_test PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
                       ENVIRONMENT "FAULTLINE=$<TARGET_FILE:faultline>")
endforeach()
set_tests_properties(report_browser_test PROPERTIES LABELS once)
