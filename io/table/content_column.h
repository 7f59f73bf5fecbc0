#pragma once

#include "io/table/table.h"

namespace cleave::core {

/// The format's `content_column`, unless columns were named. It is then in no list, but rows are compared by it.
inline std::optional<std::uint32_t> unselected_content(const Table& table) {
  if (table.format->content_column.empty() || !table.options.columns.empty()) return std::nullopt;
  return find_column(table.names(), table.format->content_column);
}

}  // namespace cleave::core
