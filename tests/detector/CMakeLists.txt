if(NOT FAULTLINE_TESTS)
  return()
endif()

add_executable(sample-rank sample_rank.c)
target_link_libraries(sample-rank PRIVATE faultline_shared)

faultline_test(live_test TIMED SOURCES live_job.cc live_test.cc wrapper_test.cc USES base base_process live_net)
add_dependencies(live_test faultline sample-rank)

faultline_test(diagnose_events_test SOURCES diagnose_events_test.cc USES base)
add_dependencies(diagnose_events_test faultline)

# The system's MPI is not built for sanitizers.
if(TARGET faultline_mpi AND NOT FAULTLINE_SANITIZERS)
  find_package(MPI 3 QUIET COMPONENTS C)
  add_executable(sample-mpi sample_mpi.c)
  target_link_libraries(sample-mpi PRIVATE MPI::MPI_C)
  add_dependencies(live_test faultline_mpi sample-mpi)
endif()

find_program(FAULTLINE_PYTHON python3 REQUIRED)
foreach(command Run Record)
  add_test(NAME wrapper_${command}_test COMMAND ${FAULTLINE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/wrapper_test.py ${command})
  set_tests_properties(wrapper_${command}_test PROPERTIES ENVIRONMENT FAULTLINE=$<TARGET_FILE:faultline> TIMEOUT 600)
endforeach()

# An interpreter cannot load a library that was built for a sanitizer.
if(NOT FAULTLINE_SANITIZERS)
  add_test(NAME python_test COMMAND ${FAULTLINE_PYTHON} -B -m unittest discover -s tests
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/python)
  set_tests_properties(python_test PROPERTIES ENVIRONMENT FAULTLINE_PROGRAM=$<TARGET_FILE:faultline> TIMEOUT 1800
                       COST 100)
endif()
