# faultline_static: the program as static/faultline, which needs no library. It links the same layers as the usual
# program, by their files, since their targets would bring the shared libraries along.

function(add_layers_of target)
  get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
  foreach(library IN LISTS libraries)
    if(library MATCHES "^faultline_" AND NOT library IN_LIST layers)
      list(APPEND layers ${library})
      add_layers_of(${library})
    endif()
  endforeach()
  set(layers ${layers} PARENT_SCOPE)
endfunction()

set(layers "")
add_layers_of(faultline)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE layer_files)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../libraries.txt)
file(STRINGS ../libraries.txt libraries REGEX "^[^# ]+ ")
string(REGEX MATCHALL " [^ ;]+" libraries "${libraries}")
list(TRANSFORM libraries REPLACE " " "-l")
set(options -static -pthread -Wl,--gc-sections
    -Wl,--wrap=nl_langinfo,--wrap=newlocale,--wrap=getaddrinfo,--wrap=getpwuid,--wrap=__clone3,--wrap=dlopen)

include(IcuData.cmake)
write_icu_data(${CMAKE_CURRENT_BINARY_DIR}/icu)

add_library(faultline_static_parts OBJECT EXCLUDE_FROM_ALL
            ${PROJECT_SOURCE_DIR}/src/cli/main.cc fmt_library.cc glibc_on_any_host.cc
            ${CMAKE_CURRENT_BINARY_DIR}/icu/data.c)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_PROPERTY:\\0,INTERFACE_INCLUDE_DIRECTORIES>" OUTPUT_VARIABLE headers)
target_include_directories(faultline_static_parts PRIVATE ${headers})
set_target_properties(faultline_static_parts PROPERTIES UNITY_BUILD OFF)

add_executable(faultline_static EXCLUDE_FROM_ALL $<TARGET_OBJECTS:faultline_static_parts>)
add_dependencies(faultline_static ${layers})
target_link_options(faultline_static PRIVATE ${options})
target_link_libraries(faultline_static PRIVATE -Wl,--start-group ${layer_files} -Wl,--end-group ${libraries})
set_target_properties(faultline_static PROPERTIES OUTPUT_NAME faultline POSITION_INDEPENDENT_CODE OFF
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/static LINK_DEPENDS "${layer_files}")

install(TARGETS faultline_static COMPONENT static EXCLUDE_FROM_ALL)

# The LGPL, which covers glibc and Nettle, asks that whoever gets the program can link it with other builds of those.
list(JOIN options " " options)
list(JOIN libraries " " libraries)
configure_file(relink.in relink @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/relink DESTINATION . COMPONENT relink EXCLUDE_FROM_ALL)
install(FILES $<TARGET_OBJECTS:faultline_static_parts> ${layer_files} DESTINATION objects
        COMPONENT relink EXCLUDE_FROM_ALL)
