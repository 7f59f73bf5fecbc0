# scripts/fuzz builds these. They share a library of just the sources that they test, which libFuzzer can follow.
set(patterns
    base/*.cpp frame/*.cpp frame/arrow/*.cpp net/*.cpp
    mrtask/cluster/protocol.cpp mrtask/runtime/completer.cpp mrtask/store/frame_info.cpp
    io/text/scanner*.cpp io/text/cell.cpp io/text/number_kernels.cpp io/text/time_parser.cpp io/text/json_record.cpp
    io/text/json_tape.cpp io/filter/comparison.cpp io/filter/condition.cpp io/filter/exact_number.cpp io/filter/like.cpp
    io/filter/row_filter.cpp)
foreach(source arrow/pages/footer_index arrow/pages/hybrid_kernels arrow/pages/page_header arrow/pages/snappy_stream
        arrow/pages/thrift_reader avro/arrow_types avro/binary
        avro/container avro/opaque_decoder avro/record_encoder avro/record_reader avro/schema avro/schema_text avro/skip
        delta/bitmap delta/schema jsonl/array_kernels jsonl/array_scanner jsonl/json_shape webdataset/samples webdataset/tar
        xlsx/cell_text)
  list(APPEND patterns io/formats/${source}.cpp)
endforeach()
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB fuzzed_sources ${patterns})
add_library(fuzzed STATIC EXCLUDE_FROM_ALL ${fuzzed_sources})
target_compile_options(fuzzed PUBLIC -fsanitize=fuzzer)
target_link_options(fuzzed PUBLIC -fsanitize=fuzzer)
target_link_libraries(fuzzed PUBLIC cleave_internal cereal::cereal Snappy::snappy ${cleave_dependencies})

file(GLOB fuzzers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_fuzzer.cpp)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE fuzzed)
endforeach()
