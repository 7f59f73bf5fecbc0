#pragma once

#include "io/table/table.h"

namespace cleave::core {

/// Works out the dialect, the title lines and the header of a delimited file, by the rules of docs/input.md. It notes
/// what it guessed, and throws where the file is ambiguous.
FileHead sniff_csv(const InputBytes& bytes, Format format, const ReadOptions& options);

/// The same for a later file of a table. Most repeat the first one's header, or have its dialect and no header.
FileHead follow_csv(const InputBytes& bytes, Format format, const ReadOptions& options, const FileHead& first);

}  // namespace cleave::core
