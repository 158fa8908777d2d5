if(NOT FAULTLINE_TESTS)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
foreach(name collect hosts secrets slurm)
  add_test(NAME cluster_${name}_test COMMAND Python3::Interpreter -B tests/cluster/${name}_test.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(cluster_${name}_test PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE 77 COST 100
                       ENVIRONMENT "FAULTLINE=$<TARGET_FILE:faultline>")
endforeach()
set_tests_properties(cluster_slurm_test PROPERTIES LABELS once)
