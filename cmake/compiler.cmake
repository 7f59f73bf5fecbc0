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
add_compile_options(-ffp-contract=off -fno-semantic-interposition)
if(CLEAVE_STRICT)
  add_compile_options(-Wall -Wextra -Wshadow -Werror)
else()
  add_compile_options(-w)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # The compiler collects its own garbage less often, which shortens a build.
  add_compile_options(-fvect-cost-model=dynamic -pipe --param=ggc-min-heapsize=786432)
  # Passes that are left out to shorten a build.
  add_compile_options(-fno-schedule-insns2 -fno-gcse -fno-rerun-cse-after-loop -fno-ipa-icf -fno-partial-inlining
                      -fno-devirtualize-speculatively -fno-ipa-cp -fno-ipa-bit-cp -fno-ipa-vrp -fno-ipa-modref -fno-ipa-ra
                      -fno-ipa-sra -fno-code-hoisting -fno-tree-tail-merge -fno-crossjumping
                      -fno-cse-follow-jumps -fno-dse)
  # GCC 12 gives the first two falsely inside std::string, and takes the files of a batch for headers.
  add_compile_options(-Wno-restrict -Wno-stringop-overread $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-fsigned-char) # As on x86, where most tests run.
endif()
if(CLEAVE_SANITIZE)
  string(REGEX REPLACE "^ON$" "address,undefined" sanitizers ${CLEAVE_SANITIZE})
  add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${sanitizers})
endif()

# A batch takes the compiler up to 2 GB, so many cores must not all have one unless there is room.
cmake_host_system_information(RESULT memory QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR compilers "${memory} / 3000 + 1")
set(CMAKE_JOB_POOLS compilers=${compilers})
set(CMAKE_JOB_POOL_COMPILE compilers)

# For the project's own code, which sees the headers that are not installed.
add_library(cleave_internal INTERFACE)
target_include_directories(cleave_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_compile_definitions(cleave_internal INTERFACE CEREAL_THREAD_SAFE=1 OPENSSL_SUPPRESS_DEPRECATED
                           CLEAVE_VERSION="${PROJECT_VERSION}")
if(CLEAVE_TESTS)
  target_compile_definitions(cleave_internal INTERFACE CLEAVE_ASSERTIONS)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # AVX-512, AVX2 and the baseline. The targets between them would only cost build time.
  target_compile_definitions(cleave_internal INTERFACE "HWY_DISABLED_TARGETS=((HWY_AVX3-1)|HWY_SSE4|HWY_SSSE3)")
endif()

# Most of the compiler's time goes to the headers and templates that files share, so it gets many at a time. Each pattern
# makes a batch of the files whose paths start with it, and the files that are left make one more. Two files of one batch
# may therefore not give things of their own the same name.
function(compile_in_batches target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CLEAVE_BATCHES} UNITY_BUILD_MODE GROUP)
  get_target_property(files ${target} SOURCES)
  list(FILTER files INCLUDE REGEX "\\.cpp$")
  list(FILTER files EXCLUDE REGEX "_avx[0-9]+\\.cpp$")
  foreach(file IN LISTS files)
    cmake_path(ABSOLUTE_PATH file)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${file})
    set(batch rest)
    foreach(pattern IN LISTS ARGN)
      if(path MATCHES "^(${pattern})")
        string(MAKE_C_IDENTIFIER ${pattern} batch)
        break()
      endif()
    endforeach()
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${batch})
  endforeach()
endfunction()

# Highway includes a file again for each vector target, and can do that for only one file at a time. In a list of kernels,
# this replaces such files by one that includes them all.
function(batch_kernels variable)
  set(batch ${PROJECT_BINARY_DIR}/Unity/kernels.cpp)
  set(name_batch "#undef HWY_TARGET_INCLUDE\n#define HWY_TARGET_INCLUDE \"${batch}\"\n")
  set(content "${name_batch}#include <hwy/foreach_target.h>\n")
  set(files ${batch})
  foreach(file IN LISTS ${variable})
    file(STRINGS ${file} has_targets REGEX foreach_target)
    if(has_targets)
      string(APPEND content "#include \"${file}\"  // NOLINT(bugprone-suspicious-include)\n")
    else()
      list(APPEND files ${file})
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${batch} CONTENT "${content}${name_batch}")
  set(${variable} ${files} PARENT_SCOPE)
endfunction()
