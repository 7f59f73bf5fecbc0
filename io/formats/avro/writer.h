#pragma once

#include "io/output/writer.h"

namespace cleave::core::avro {

/// The plan's `header` is that of each file, and tells the schema, the codec and the sync marker.
std::unique_ptr<FormatWriter> make_avro_writer(const WritePlan& plan, std::size_t files);

}  // namespace cleave::core::avro
