# scripts/fuzz builds these. Each holds the sources that it tests, so that libFuzzer can follow them.
file(GLOB base_sources ${PROJECT_SOURCE_DIR}/base/*.cpp)
function(add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${name}_fuzzer.cpp ${base_sources} ${ARGN})
  target_compile_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name}_fuzzer PRIVATE cleave_internal cereal::cereal ${cleave_dependencies})
endfunction()

add_fuzzer(message net/link.cpp net/wire.cpp mrtask/store/frame_info.cpp mrtask/cluster/protocol.cpp)
add_fuzzer(scanner io/text/scanner.cpp io/text/scanner_kernels.cpp)
add_fuzzer(cell io/text/cell.cpp io/text/number_kernels.cpp io/text/time_parser.cpp frame/schema.cpp frame/values.cpp)
add_fuzzer(condition io/filter/comparison.cpp io/filter/condition.cpp io/filter/exact_number.cpp io/filter/like.cpp
           io/filter/row_filter.cpp io/text/cell.cpp io/text/time_parser.cpp frame/decode.cpp frame/encode.cpp frame/kernels.cpp
           frame/schema.cpp frame/value_order.cpp frame/value_text.cpp frame/values.cpp)
file(GLOB_RECURSE frame_sources RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/frame/*.cpp)
set(avro_sources arrow_types binary container opaque_decoder record_encoder record_reader schema schema_text skip)
list(TRANSFORM avro_sources REPLACE .+ io/formats/avro/\\0.cpp)
add_fuzzer(avro ${avro_sources} ${frame_sources} io/text/cell.cpp io/text/time_parser.cpp)
add_fuzzer(workbook io/formats/xlsx/cell_text.cpp io/text/time_parser.cpp frame/json_text.cpp frame/schema.cpp
           frame/value_order.cpp frame/value_text.cpp frame/values.cpp)
add_fuzzer(delta io/formats/delta/bitmap.cpp io/formats/delta/schema.cpp io/text/cell.cpp io/text/time_parser.cpp
           frame/arrow/arrow_type.cpp frame/encode.cpp frame/decode.cpp frame/kernels.cpp frame/schema.cpp frame/values.cpp)
add_fuzzer(page io/formats/arrow/pages/hybrid_kernels.cpp io/formats/arrow/pages/page_header.cpp
           io/formats/arrow/pages/snappy_stream.cpp)
target_link_libraries(page_fuzzer PRIVATE Snappy::snappy)
add_fuzzer(tar io/formats/webdataset/samples.cpp io/formats/webdataset/tar.cpp)
add_fuzzer(json io/formats/jsonl/array_kernels.cpp io/formats/jsonl/array_scanner.cpp io/formats/jsonl/json_shape.cpp
           io/text/cell.cpp io/text/json_record.cpp io/text/json_tape.cpp io/text/time_parser.cpp frame/arrow/arrow_type.cpp
           frame/arrow/export.cpp frame/arrow/import.cpp frame/arrow/members.cpp frame/arrow/opaque_text.cpp frame/decode.cpp
           frame/encode.cpp frame/json_text.cpp frame/kernels.cpp frame/schema.cpp frame/take.cpp frame/value_order.cpp
           frame/value_text.cpp frame/values.cpp frame/widen.cpp)
