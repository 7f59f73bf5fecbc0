add_executable(native_bench native.cpp)
target_link_libraries(native_bench PRIVATE cleave cleave_internal nlohmann_json::nlohmann_json PkgConfig::hwy PkgConfig::zmq)

add_library(bench_plugin MODULE plugin.cpp)
target_link_libraries(bench_plugin PRIVATE cleave cleave_internal)
add_dependencies(native_bench bench_plugin)
