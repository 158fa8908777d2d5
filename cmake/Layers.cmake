# faultline_layer(NAME [TIMED] [USES layer...] [LIBS library...] [TEST_USES layer...] [EXCLUDE file...])
#
# Makes the library faultline_NAME from the calling folder, less any folder in it that has a CMakeLists.txt of its own,
# and the test program NAME_test from the files that end in _test.cc. A header is included by its path, without "src/".
#
# Layers link privately, and each offers a folder of links to its own headers alone. So code that includes a header of
# a layer that USES does not name, even through another header, does not compile.
function(faultline_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg TIMED "" "USES;LIBS;TEST_USES;EXCLUDE")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc *.h CMakeLists.txt)
  foreach(file IN LISTS files)
    if(file MATCHES "^(.+/)CMakeLists.txt$")
      list(FILTER files EXCLUDE REGEX "^${CMAKE_MATCH_1}")
    endif()
  endforeach()

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX REPLACE "^src/" "" folder ${folder})
  set(include_root ${PROJECT_BINARY_DIR}/layers/${name})
  file(REMOVE_RECURSE ${include_root})
  foreach(file IN LISTS files)
    if(file MATCHES "\\.h$")
      get_filename_component(parent ${include_root}/${folder}/${file} DIRECTORY)
      file(MAKE_DIRECTORY ${parent})
      file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${include_root}/${folder}/${file} SYMBOLIC)
    elseif(file MATCHES "_test\\.cc$")
      list(APPEND tests ${file})
    elseif(file MATCHES "\\.cc$" AND NOT file IN_LIST arg_EXCLUDE)
      list(APPEND sources ${file})
    endif()
  endforeach()

  list(TRANSFORM arg_USES PREPEND faultline_ OUTPUT_VARIABLE used)
  add_library(faultline_${name} STATIC ${sources})
  target_include_directories(faultline_${name} PUBLIC ${include_root})
  target_link_libraries(faultline_${name} PRIVATE ${used} ${arg_LIBS})

  if(tests)
    set(timed "")
    if(arg_TIMED)
      set(timed TIMED)
    endif()
    faultline_test(${name}_test ${timed} SOURCES ${tests} USES ${name} ${arg_USES} ${arg_TEST_USES})
  endif()
endfunction()

# faultline_program(NAME SOURCES file... USES layer...)
function(faultline_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  list(TRANSFORM arg_USES PREPEND faultline_)
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_USES})
endfunction()

# faultline_test(NAME [TIMED] SOURCES file... USES layer...): one GoogleTest program. It runs in the project's root, so
# that it finds its sample files by relative paths. A TIMED one waits on real timeouts. Such tests mostly sleep, so
# they all start first, by their COST, and the others fill the processors at a lower priority.
function(faultline_test name)
  if(NOT FAULTLINE_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg TIMED "" "SOURCES;USES")
  faultline_program(${name} SOURCES ${arg_SOURCES} USES ${arg_USES} base_testing)
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  # Optimising test bodies costs more time than it saves.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND nice -n $<IF:$<BOOL:${arg_TIMED}>,0,10> $<TARGET_FILE:${name}> --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
  if(arg_TIMED)
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endfunction()
