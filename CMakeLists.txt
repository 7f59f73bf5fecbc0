cmake_minimum_required(VERSION 3.25)
project(cleave VERSION 0.1.0 DESCRIPTION "Exact, fast, reproducible dataset splits" LANGUAGES C CXX)

option(CLEAVE_TESTS "Build the tests, examples and benchmarks" ON)
set(CLEAVE_SANITIZE OFF CACHE STRING "ON for AddressSanitizer and UndefinedBehaviorSanitizer, or thread")
option(CLEAVE_BATCHES "Compile the files of a folder together, which halves a first build" ON)
option(CLEAVE_STRICT "Treat warnings as errors" OFF)

if(SKBUILD)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

set(layers base frame net mrtask io split iterate ops api)
list(TRANSFORM layers APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
list(FILTER sources EXCLUDE REGEX /module/)

# Code that runs once for each command is built for a short build, and not for speed.
file(GLOB_RECURSE cold_sources CONFIGURE_DEPENDS
     api/*.cpp base/options.cpp ops/*.cpp
     io/table/join_files.cpp io/input/list_inputs.cpp io/table/open_table.cpp io/output/output.cpp io/output/output_folder.cpp
     io/formats/arrow/metadata/*.cpp io/s3/client.cpp io/s3/drafts.cpp io/s3/s3_file_system.cpp io/s3/settings.cpp
     iterate/graph/checkpoint.cpp iterate/graph/supersteps.cpp iterate/parameters/run_workers.cpp
     mrtask/store/catalog.cpp mrtask/store/statistics.cpp mrtask/store/placement.cpp
     mrtask/cluster/coordinator*.cpp mrtask/cluster/membership.cpp mrtask/cluster/*state*.cpp
     split/audit/audit.cpp split/audit/checksums.cpp split/audit/parts.cpp split/audit/time_ranges.cpp
     split/manifest.cpp split/part_*.cpp split/plan_split.cpp split/split_spec.cpp split/methods/registry.cpp
     split/methods/rows.cpp split/methods/time.cpp split/partition/partition.cpp split/partition/by_count.cpp)
list(REMOVE_ITEM sources ${cold_sources})
add_library(cleave_cold OBJECT ${cold_sources})
target_compile_options(cleave_cold PRIVATE -Og)
target_link_libraries(cleave_cold PRIVATE cleave_internal ${cleave_dependencies})
target_precompile_headers(cleave_cold PRIVATE cmake/precompiled.h)

# Highway compiles these once for each vector target, and the loops in them rely on the vectoriser.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS frame/*kernels.cpp io/*kernels.cpp split/*kernels.cpp)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(base/checksum_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2 SKIP_PRECOMPILE_HEADERS ON)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # NEON alone: the kernels keep vectors in arrays, which SVE's types forbid.
  set_source_files_properties(${kernels} PROPERTIES COMPILE_DEFINITIONS
                              "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endif()

add_library(cleave SHARED ${sources} $<TARGET_OBJECTS:cleave_cold>)
add_library(cleave::cleave ALIAS cleave)
# The headers inline layouts, so a plugin of another release must not load. A wheel cannot hold the link.
if(NOT SKBUILD)
  set_target_properties(cleave PROPERTIES VERSION ${PROJECT_VERSION})
endif()
target_compile_features(cleave PUBLIC cxx_std_20)
target_compile_definitions(cleave PUBLIC CEREAL_THREAD_SAFE=1)
target_include_directories(cleave PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(cleave PUBLIC cereal::cereal PRIVATE $<BUILD_INTERFACE:cleave_internal> ${cleave_dependencies})
target_link_options(cleave PRIVATE -Wl,-Bsymbolic-functions -Wl,--no-undefined)
target_precompile_headers(cleave PRIVATE cmake/precompiled.h)
compile_in_batches(cleave)
compile_in_batches(cleave_cold)

# Libraries that are slow to load stand behind modules in lib/cleave, which are loaded on first use.
function(add_module name folder)
  file(GLOB module_sources CONFIGURE_DEPENDS ${folder}/module/*.cpp)
  add_library(${name}_module MODULE ${module_sources})
  set_target_properties(${name}_module PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cleave)
  set_property(TARGET ${name}_module APPEND PROPERTY INSTALL_RPATH $ORIGIN/..)
  target_compile_options(${name}_module PRIVATE -O1)
  compile_in_batches(${name}_module)
  target_link_libraries(${name}_module PRIVATE cleave cleave_internal ${ARGN})
  add_dependencies(command ${name}_module)
  install(TARGETS ${name}_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/cleave)
endfunction()

add_subdirectory(tools)
add_module(archive io/compress PkgConfig::archive)
add_module(image io/image PkgConfig::image_decoders)
add_module(avro io/formats/avro PkgConfig::isal Snappy::snappy)
add_module(curl io/http CURL::libcurl)
add_module(pattern io/formats/file_tree ${re2_library})
add_module(s3 io/s3 PkgConfig::expat)
add_module(xml io/formats/xlsx PkgConfig::expat)
if(aws_identity_library)
  add_module(aws io/s3/sdk ${aws_identity_library} ${aws_core_library})
else()
  message(STATUS "The AWS SDK was not found, so this build takes keys for S3 only from variables and files")
endif()
if(Parquet_FOUND)
  add_module(arrow io/formats/arrow Parquet::parquet_shared Arrow::arrow_shared)
else()
  message(STATUS "Apache Arrow was not found, so this build has no Parquet and Arrow formats")
endif()
if(Python_FOUND AND Parquet_FOUND AND NOT CLEAVE_SANITIZE)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)
if(CLEAVE_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
