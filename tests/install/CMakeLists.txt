# A library that was built for a sanitizer cannot be linked into a plain program.
if(FAULTLINE_TESTS AND NOT FAULTLINE_SANITIZERS)
  add_test(NAME install_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(install_test PROPERTIES TIMEOUT 600)
endif()
