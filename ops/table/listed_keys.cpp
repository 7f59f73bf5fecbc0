#include "ops/table/listed_keys.h"

#include <algorithm>

#include "base/text.h"
#include "io/table/open_table.h"
#include "ops/table/id_columns.h"
#include "ops/table/keyed_table.h"
#include "split/image/image_hashes.h"
#include "split/keys/key_index.h"
#include "split/keys/map_chunks.h"
#include "split/text/text_keys.h"

namespace cleave::core {
namespace {

KeyFile read_keys(Job& job, const TableRef& file, const std::vector<std::string>& asked, const std::string& hint) {
  OpenTable table = OpenTable::of(job, file);
  if (asked.size() == 1) table = as_list_of(std::move(table), asked);
  if (asked.empty() && table.rows.table) find_all_columns(job, *table.rows.table);
  std::vector<std::string> paths = table.paths();
  // The spelling of a file's content would be all its bytes.
  const bool has_spellings = tree_format_of(file.reading) == nullptr;
  const std::vector<std::string> names = table.names();
  const std::vector<std::string>& on = asked.empty() || (names.size() == 1 && asked.size() == 1) ? names : asked;
  std::vector<std::uint32_t> named;
  try {
    named = find_columns(names, on);
  } catch (const Error& error) {
    fail(printable(file.name()), ": ", error.what(), hint);
  }
  // A plain list may have taken another name.
  const std::vector<std::string>& compared = file.reading.image_columns;
  const auto images = names.size() == 1 && !compared.empty() ? named : image_columns_among(names, compared);
  std::vector<KeyColumn> wanted;
  std::vector<KeyColumn> columns;
  for (const bool as_spelled : {false, has_spellings}) {
    for (const std::uint32_t column : named) {
      wanted.push_back({column, as_spelled, std::ranges::count(images, column) > 0});
      if (std::ranges::count(columns, wanted.back()) == 0) columns.push_back(wanted.back());
    }
  }
  const Keys keys = KeyedTable::scan(job, std::move(table), columns).keys;
  const KeyFrame both = keys_with_hashed_images(job, keys, wanted);
  for (const Field& field : both.schema()) check_is_key(field);
  std::optional<KeyIndex> index = KeyIndex::build_if_few(job, both);
  return {{both.schema(), index ? std::move(index->keys) : fetch_chunks(job, both)}, std::move(paths)};
}

}  // namespace

KeyFile read_listed_keys(const Context& context, TableRef table, const std::vector<std::string>& columns,
                         const std::string& hint) {
  table.reading.named_columns = columns;
  KeyFile file;
  run_on_tables(context, "keys of", {&table, 1}, [&](Job& job) { file = read_keys(job, table, columns, hint); });
  return file;
}

}  // namespace cleave::core
