# What runs inside a rank. It shares one header with the detector, and needs nothing but the C library.
include(GNUInstallDirs)

add_library(faultline_shared SHARED attachment.cc progress.cc failed_set.cc)
target_include_directories(faultline_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(faultline_shared PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(faultline_shared PRIVATE Threads::Threads)
# Its thread may outlive a dlclose().
target_link_options(faultline_shared PRIVATE -Wl,--as-needed -Wl,-z,nodelete)
set_target_properties(faultline_shared PROPERTIES OUTPUT_NAME faultline EXPORT_NAME faultline SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS faultline_shared EXPORT faultline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/faultline TYPE INCLUDE)

# For find_package(faultline) and pkg-config. Both find the prefix from their own place, so that it may move.
include(CMakePackageConfigHelpers)
install(EXPORT faultline NAMESPACE faultline:: FILE faultline-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/faultline)
write_basic_package_version_file(faultline-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/faultline-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/faultline)
file(RELATIVE_PATH way_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(faultline.pc.in faultline.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/faultline.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(MPI_CXX_SKIP_MPICXX ON)
if(NOT CMAKE_CROSSCOMPILING)
  find_package(MPI 3 QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
  add_library(faultline_mpi SHARED pmpi.cc)
  target_compile_definitions(faultline_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(faultline_mpi PRIVATE faultline_shared MPI::MPI_C)
  target_link_options(faultline_mpi PRIVATE -Wl,--as-needed)
  set_target_properties(faultline_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH $ORIGIN
                        CXX_VISIBILITY_PRESET default)
  install(TARGETS faultline_mpi)
endif()
