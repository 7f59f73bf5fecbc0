if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
list(APPEND CMAKE_INSTALL_RPATH ${CMAKE_BUILD_RPATH}) # CMake would leave out libraries inside the clone.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Fused multiply-adds would round differently from one CPU to the next.
add_compile_options(-ffp-contract=off -fno-semantic-interposition -Wall -Wextra -Wshadow)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 gives the last two falsely inside std::string.
  add_compile_options(-fvect-cost-model=dynamic -Wno-restrict -Wno-stringop-overread)
endif()
if(CLEAVE_STRICT)
  add_compile_options(-Werror)
endif()
if(CLEAVE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# For the project's own code, which sees the headers that are not installed.
add_library(cleave_internal INTERFACE)
target_include_directories(cleave_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_compile_definitions(cleave_internal INTERFACE CEREAL_THREAD_SAFE=1 OPENSSL_SUPPRESS_DEPRECATED
                           CLEAVE_VERSION="${PROJECT_VERSION}")
if(CLEAVE_TESTS)
  target_compile_definitions(cleave_internal INTERFACE CLEAVE_ASSERTIONS)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # AVX-512, AVX2, SSE4 and the baseline. The targets between them would only cost build time.
  target_compile_definitions(cleave_internal INTERFACE "HWY_DISABLED_TARGETS=((HWY_AVX3-1)|HWY_SSSE3)")
endif()
