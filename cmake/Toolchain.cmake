# Compiler flags, and the tools that make rebuilds quick where they are installed.

# The last three are false alarms of g++ 12 on designated initialisers, std::optional and std::string.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-restrict>")

# On by default only with the compiler that CI uses, so that a newer one's warning never stops a user's build.
string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_SYSTEM_PROCESSOR}" "GNU 12.2.0 x86_64"
       is_tested_compiler)
option(FAULTLINE_WERROR "Treat compiler warnings as errors" ${is_tested_compiler})
if(FAULTLINE_WERROR)
  add_compile_options(-Werror)
endif()

# Arm's defaults differ from x86-64's, and a report must not depend on the machine that made it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  add_compile_options(-fsigned-char -ffp-contract=off -Wno-psabi)
endif()

if(FAULTLINE_SANITIZERS)
  add_compile_options(-fsanitize=${FAULTLINE_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # A relative path, so that two checkouts share their cache entries.
  file(RELATIVE_PATH ignored ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_LIST_DIR}/sanitizer-ignore.txt)
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fsanitize-ignorelist=${ignored}>)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${FAULTLINE_SANITIZERS})
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base folder, and no absolute path in __FILE__, two checkouts share their cache entries.
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=locale
      ${CCACHE})
endif()

if(NOT CMAKE_CROSSCOMPILING)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -fuse-ld=mold FAULTLINE_HAS_MOLD)
  if(FAULTLINE_HAS_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()
