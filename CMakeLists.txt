cmake_minimum_required(VERSION 3.22)
project(faultline VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(FAULTLINE_TESTS "Build the tests" ON)
option(FAULTLINE_LIBRARY_ONLY "Build only the C library and its MPI wrapper, which need no other package" OFF)
option(FAULTLINE_WERROR "Treat compiler warnings as errors" OFF)
set(FAULTLINE_SANITIZERS "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/Toolchain.cmake)
if(FAULTLINE_LIBRARY_ONLY)
  find_package(Threads REQUIRED)
  add_subdirectory(src/live/library)
  return()
endif()
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

if(FAULTLINE_TESTS)
  enable_testing()
  # scripts/test unpacks there the programs that would bring a service.
  file(CONFIGURE OUTPUT tools.cmake @ONLY
       CONTENT [[set(ENV{PATH} "@PROJECT_SOURCE_DIR@/build/tools/bin:$ENV{PATH}:/usr/sbin")]])
  set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${PROJECT_BINARY_DIR}/tools.cmake)
endif()

# Each folder with a CMakeLists.txt is one target; that file names the layers that it may use.
file(GLOB_RECURSE layers CONFIGURE_DEPENDS src/CMakeLists.txt)
file(GLOB others CONFIGURE_DEPENDS sim/*/CMakeLists.txt bench/*/CMakeLists.txt fuzz/CMakeLists.txt
     tests/*/CMakeLists.txt)
foreach(part IN LISTS layers others)
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(packaging)
