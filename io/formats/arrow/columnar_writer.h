#pragma once

#include <memory>

#include "io/output/writer.h"

namespace cleave::core {

/// The writer of Parquet and of Arrow files.
std::unique_ptr<FormatWriter> make_columnar_writer(const WritePlan& plan, std::size_t files);

}  // namespace cleave::core
