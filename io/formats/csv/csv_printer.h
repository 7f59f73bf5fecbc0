#pragma once

#include <memory>

#include "io/text/text_writer.h"

namespace cleave::core {

/// The plan and the columns must outlive it.
std::unique_ptr<RowPrinter> make_csv_printer(const WritePlan& plan, const Block& columns);

}  // namespace cleave::core
