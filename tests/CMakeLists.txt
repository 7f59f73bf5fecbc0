find_package(doctest REQUIRED)

set(CLEAVE_TEST_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Public data sets; tests skip without them")
set(CLEAVE_TEST_ENVIRONMENT /usr CACHE PATH "Where the Python of the tests is installed")
set(test_environment CLEAVE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} CLEAVE_TEST_DATA=${CLEAVE_TEST_DATA}
                     CLEAVE_SANITIZED=$<BOOL:${CLEAVE_SANITIZE}> PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=${PROJECT_BINARY_DIR}/python
                     TSAN_OPTIONS=halt_on_error=1:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/thread-suppressions.txt
                     CXX=${CMAKE_CXX_COMPILER} CPATH=$<TARGET_PROPERTY:cereal::cereal,INTERFACE_INCLUDE_DIRECTORIES>)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
add_executable(unit_tests support/main.cpp support/frames.cpp support/simulated_disk.cpp support/simulated_cluster.cpp
                          support/simulator.cpp ../net/module/cluster_keys.cpp ${unit_sources})
target_link_libraries(unit_tests PRIVATE cleave cleave_internal doctest::doctest nlohmann_json::nlohmann_json PkgConfig::hwy
                                         OpenSSL::Crypto PkgConfig::zmq PkgConfig::zstd Snappy::snappy)
add_dependencies(unit_tests zmq_module)
target_compile_options(unit_tests PRIVATE -Og)
target_precompile_headers(unit_tests PRIVATE ../cmake/precompiled.h)

add_library(test_plugin MODULE support/test_plugin.cpp)
target_link_libraries(test_plugin PRIVATE cleave cleave_internal)

add_library(test_shim MODULE support/test_shim.cpp)
target_link_libraries(test_shim PRIVATE cleave_internal ${CMAKE_DL_LIBS})

add_subdirectory(fuzz)

foreach(source IN LISTS unit_sources)
  add_test(NAME ${source} COMMAND unit_tests --source-file=*/${source})
  set_tests_properties(${source} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 600
                       SKIP_REGULAR_EXPRESSION "SKIPPED:" FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script IN LISTS scripts)
  add_test(NAME ${script} COMMAND ${CLEAVE_TEST_ENVIRONMENT}/bin/python3 -m pytest -q -rs -p no:cacheprovider tests/${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${script} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900
                       SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
