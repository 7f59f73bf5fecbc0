#pragma once

#include "ops/table/input_options.h"
#include "split/keys/key_set.h"

namespace cleave::core {

struct KeyFile {
  ListedKeys keys{};
  /// The files that were read.
  std::vector<std::string> paths{};
};

/// Reads the distinct keys of a table in a job of its own. With no `columns`, a key is a whole row. With one, a table
/// of a single column is a plain list of it. `hint` follows the message about a column that the table lacks.
/// Where the reading options' `image_columns` hold images, the keys are their hashes.
KeyFile read_listed_keys(const Context& context, TableRef table, const std::vector<std::string>& columns,
                         const std::string& hint = {});

}  // namespace cleave::core
