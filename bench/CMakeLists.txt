add_executable(native_bench native.cpp ../net/module/cluster_keys.cpp)
target_link_libraries(native_bench PRIVATE cleave cleave_internal nlohmann_json::nlohmann_json OpenSSL::Crypto
                                           PkgConfig::hwy PkgConfig::zmq)

add_library(bench_plugin MODULE plugin.cpp)
target_link_libraries(bench_plugin PRIVATE cleave cleave_internal)
add_dependencies(native_bench bench_plugin)

add_executable(bare_split bare_split.cpp)
target_compile_options(bare_split PRIVATE -march=native)
target_link_libraries(bare_split PRIVATE cleave_internal PkgConfig::hwy PkgConfig::isal PkgConfig::xxhash Threads::Threads)
add_dependencies(native_bench bare_split)
