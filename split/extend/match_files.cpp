#include "split/extend/match_files.h"

#include "base/key_table.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "io/tree.h"
#include "mrtask/runtime/task.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {
namespace {

struct FetchPaths {
  static constexpr std::string_view name = "extend.fetch_paths";
  RowSource rows;

  Block map(Work& work, std::size_t chunk, const Block& /*inputs*/) const { return rows.read(work, chunk, {}); }
};

/// Calls `visit` with the number of each row and each of its paths, which lie in padded memory.
void for_each_path(Job& job, const ComparedRows& side,
                   const std::function<void(std::size_t, std::string_view)>& visit) {
  FetchPaths task{{.frame = side.rows.frame, .table = side.rows.table}};
  for (const std::uint32_t column : side.columns) task.rows.reads.push_back({.column = column, .as_spelled = true});
  std::size_t row = 0;
  for (const Block& chunks : run(job, std::move(task), side.rows.frame.homes)) {
    const Values paths = decode(chunks[0]);
    const Values partners = decode(chunks[1]);
    for (std::size_t i = 0; i < paths.size(); ++i, ++row) {
      visit(row, paths.texts[i]);
      for (std::string_view rest = partners.texts[i]; !rest.empty();) {
        const std::string_view path = rest.substr(0, rest.find(partners_separator));
        visit(row, path);
        rest.remove_prefix(std::min(path.size() + 1, rest.size()));
      }
    }
  }
}

}  // namespace

RowMatch match_files(Job& job, const ComparedRows& table, const ComparedRows& old, const FrameInfo& old_places,
                     RowPlaces places) {
  const Array<std::uint32_t> place_of_old_row = fetch_numbers(job, {old_places, {0}});
  KeyTable old_paths;
  Array<std::uint32_t> place_of_path;
  for_each_path(job, old, [&](std::size_t row, std::string_view path) {
    if (old_paths.intern(path) == place_of_path.size()) place_of_path.push_back(place_of_old_row[row]);
  });

  Array<std::uint32_t> found(table.rows.frame.layout.rows(), places.none());
  std::vector<std::uint64_t> kept(places.none());
  for_each_path(job, table, [&](std::size_t row, std::string_view path) {
    std::uint32_t id = 0;
    old_paths.find({&path, 1}, &id);
    if (id == KeyTable::absent || found[row] == place_of_path[id]) return;
    if (found[row] != places.none()) {
      fail(quote(path),
           " is now one row with a file of another old part, so one of them would move; remove one, or split afresh "
           "with ",
           option("like"));
    }
    found[row] = place_of_path[id];
    ++kept[found[row]];
  });
  return {column_of_numbers(job, {table.rows.frame, {}, Keep::while_few}, std::move(found), places.none()),
          std::move(kept)};
}

}  // namespace cleave::core
