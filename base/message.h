#pragma once

#include <string>

#include "base/buffer.h"

namespace cleave::core {

class Reader;
class Writer;

/// Declares serialisation that CLEAVE_SERIALIZE defines once. Large types that many tasks carry use it, since
/// instantiating cereal for them again in every file would dominate the build.
#define CLEAVE_SERIALIZABLE        \
  void serialize(Writer& archive); \
  void serialize(Reader& archive)

/// A serialised value. Its Buffers ride along by reference, so a message within one process copies no bulk data.
struct Message {
  std::string head;
  Block attachments;
};

}  // namespace cleave::core
