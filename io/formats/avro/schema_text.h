#pragma once

// The JSON of the schemas that cleave writes.

#include "frame/schema.h"
#include "io/formats/avro/schema.h"

namespace cleave::core::avro {

/// One spelling for all that say the same. A `new_column` of strings is added to the root, which must be a record.
std::string schema_text(const AvroSchema& schema, const std::optional<std::string>& new_column = {});

/// A record of these columns. Those that still have the type that they were read with from `source`, which may be null,
/// keep their definitions there. Throws for a type that Avro cannot hold.
std::string schema_text(const Schema& columns, const AvroSchema* source);

/// Distinct names that Avro allows. Those that it allows as they are do not change.
std::vector<std::string> legal_names(std::span<const std::string> names);

}  // namespace cleave::core::avro
