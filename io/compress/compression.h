#pragma once

#include "base/buffer.h"
#include "io/format.h"
#include "io/input/stream.h"

namespace cleave::core {

/// Reads all members or frames. A stream that is cut off or fails its checksum throws an error that names it.
std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> source, Compression compression, const std::string& name);

/// One whole member or frame. Those of one file can be made at the same time, and then be put end to end.
Buffer compress(Compression compression, std::string_view bytes);

}  // namespace cleave::core
