#pragma once

#include "io/table.h"

namespace cleave::core {

/// Works out the dialect, the title lines and the header of a delimited file, by the rules of docs/input.md. It notes
/// what it guessed, and throws where the file is ambiguous.
FileHead sniff_csv(const InputBytes& bytes, Format format, const ReadOptions& options);

}  // namespace cleave::core
