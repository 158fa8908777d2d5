if(FAULTLINE_TESTS)
  faultline_layer(base_testing USES base LIBS GTest::gtest)
endif()
