#pragma once

#include "api/arguments.h"
#include "api/context.h"
#include "base/json.h"

namespace cleave::core {

struct Division;
struct PartitionSpec;

/// Throws usage errors.
PartitionSpec partition_spec(const Arguments& arguments);

/// Throws usage errors.
Division partition_division(const Arguments& arguments);

/// Gives the manifest.
Json partition_verb(const Context& context, const Arguments& arguments);

}  // namespace cleave::core
