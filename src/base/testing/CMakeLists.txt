if(FAULTLINE_TESTS)
  faultline_layer(base_testing USES base base_process LIBS GTest::gtest)
endif()
