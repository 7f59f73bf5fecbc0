#include "io/formats/arrow/columnar.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "frame/arrow/arrow_type.h"
#include "frame/arrow/c_data.h"
#include "frame/arrow/import.h"
#include "frame/chunk.h"
#include "frame/join.h"
#include "frame/values.h"
#include "frame/widen.h"
#include "io/formats/arrow/arrow_module.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

/// Its indices can number the entries of both.
ArrowType joined_dictionaries(ArrowType first, const ArrowType& second) {
  std::set<std::string> known(first.categories.begin(), first.categories.end());
  std::ranges::copy_if(second.categories, std::back_inserter(first.categories),
                       [&](const std::string& entry) { return known.insert(entry).second; });
  const std::size_t width = first.shape.width;
  if (width < 4 && (second.shape.width > width || known.size() >> (8 * width - 1) != 0))
    std::tie(first.format, first.shape.width) = std::pair(std::string("i"), 4);
  return first;
}

/// The one field that holds what two files have in a column.
std::optional<Field> common_field(const Field& a, const Field& b) {
  if (a == b) return a;
  ArrowType first = ArrowType::of(a);
  ArrowType second = ArrowType::of(b);
  if (first.shape.kind == ArrowShape::null) std::swap(first, second);
  first.name = a.name;
  first.flags |= second.flags & ARROW_FLAG_NULLABLE;
  if (second.shape.kind == ArrowShape::null) return first.field();
  if (first.shape.kind == ArrowShape::dictionary && second.shape.kind == first.shape.kind &&
      first.children[0].is_laid_out_like(second.children[0]))
    return joined_dictionaries(first, second).field();
  if (first.is_laid_out_like(second)) return first.field();
  // A duration is a bare count, which does not know its unit.
  if (first.format.starts_with("tD") || second.format.starts_with("tD")) return std::nullopt;

  const auto type = a.type.kind == Type::opaque ? std::nullopt : common_type(a.type, b.type);
  return type ? std::optional(Field{a.name, *type}) : std::nullopt;
}

/// Calls `visit` with the chunks of each batch of a group, until it returns false.
void read_batches(const InputBytes& bytes, const Table& table, const TableFile& file, std::size_t group,
                  std::span<const std::uint32_t> columns, std::size_t rows,
                  const std::function<bool(Block, std::size_t)>& visit) {
  std::set<int> wanted;
  for (const std::uint32_t column : columns) wanted.insert(static_cast<int>(file.field_of(column)));
  if (wanted.empty()) wanted.insert(0);
  const std::vector<int> fields(wanted.begin(), wanted.end());
  ArrowModule::get().read(bytes, file, group, fields, rows, [&](const ArrowType& type, const ArrowArray& batch) {
    Block chunks;
    for (const std::uint32_t column : columns) {
      const auto place = std::ranges::lower_bound(fields, static_cast<int>(file.field_of(column))) - fields.begin();
      try {
        chunks.push_back(import_chunk(type.children[place], *batch.children[place], batch.offset, batch.length,
                                      table.head.schema[column]));
      } catch (const Error& error) {
        fail(printable(file.input.name), ": ", error.what());
      }
    }
    return batch.length == 0 || visit(std::move(chunks), batch.length);
  });
}

struct Rebatch {
  static constexpr std::string_view name = "io.rebatch";

  Table table;
  /// The file and the group.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> groups;

  std::vector<RowGroup> map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const TableFile& file = table.files[groups[item].first];
    const RowGroup& group = file.groups[groups[item].second];
    const std::uint64_t limit = limit_for(table, work);
    if (group.bytes <= limit) return {group};

    std::vector<std::uint32_t> columns;
    for (std::uint32_t column = 0; column < table.head.schema.size(); ++column) {
      if (file.has(column)) columns.push_back(column);
    }
    const std::uint64_t row_bytes = group.rows.value_or(0) > 0 ? group.bytes / *group.rows + 1 : 16 * columns.size();
    const std::uint64_t rows = std::max<std::uint64_t>(1, std::min(limit, std::uint64_t{16} << 20) / row_bytes);
    std::vector<RowGroup> batches;
    std::uint64_t total = 0;
    read_batches(InputBytes(work, file.input), table, file, group.number, columns, rows,
                 [&](const Block& chunks, std::size_t count) {
                   work.throw_if_cancelled();
                   Block all(table.head.schema.size());
                   for (std::size_t i = 0; i < columns.size(); ++i) all[columns[i]] = chunks[i];
                   batches.push_back({.rows = count, .stored = work.spill()->store(all)});
                   total += count;
                   return table.options.enough_lines == 0 || total < table.options.enough_lines;
                 });
    return batches;
  }

  static std::uint64_t limit_for(const Table& table, const Work& work) {
    return table.options.chunk_size > 0
               ? table.options.chunk_size
               : std::min(std::uint64_t{256} << 20, work.budget()->limit() / 16 / work.threads());
  }

  void serialize(auto& archive) { archive(table, groups); }
};

}  // namespace

void unify_types(Table& table, const std::vector<FileHead>& heads) {
  for (std::uint32_t column = 0; column < table.head.schema.size(); ++column) {
    Field& field = table.head.schema[column];
    field.name = table.names()[column];
    for (std::size_t i = 0; i < heads.size(); ++i) {
      if (heads[i].schema.empty() || !table.files[i].has(column)) continue;
      const Field& own = heads[i].schema[table.files[i].field_of(column)];
      const auto common = common_field(field, own);
      if (!common) {
        fail(printable(table.files[i].input.name), ": column ", quote(field.name), " is of type ",
             name_of(own.type.kind), ", which does not go with the ", name_of(field.type.kind),
             " of earlier files; cast it, or read the files apart");
      }
      field = *common;
    }
  }
}

void cut_columnar(Job& job, Table& table) {
  Rebatch task{table, {}};
  std::uint64_t rows = 0;
  for (std::uint32_t file = 0; file < table.files.size(); ++file) {
    for (std::uint32_t group = 0; group < table.files[file].groups.size(); ++group) {
      if (table.options.enough_lines > 0 && rows > table.options.enough_lines) break;
      task.groups.emplace_back(file, group);
      rows += table.files[file].groups[group].rows.value_or(0);
    }
    table.files[file].groups.clear();
  }
  const auto origins = task.groups;
  const NodeId reader = table.nodes.front();
  const auto batches = run(job, std::move(task), std::vector(origins.size(), reader));
  for (std::size_t i = 0; i < origins.size(); ++i) {
    std::vector<RowGroup>& groups = table.files[origins[i].first].groups;
    for (const RowGroup& batch : batches[i]) {
      table.pieces.push_back({origins[i].first, groups.size(), groups.size() + 1, true});
      groups.push_back(batch);
      if (batch.stored) table.nodes = {reader};
    }
  }
}

Block read_columnar(const Work& work, const Table& table, const Piece& piece, std::span<const std::uint32_t> columns,
                    PieceReport& report) {
  const TableFile& file = table.files[piece.file];
  const RowGroup& group = file.groups[piece.begin];
  report = {.begin = piece.begin, .end = piece.end, .rows = group.rows.value_or(0)};
  Block chunks;
  if (group.stored) {
    for (const std::uint32_t column : columns) work.spill()->restore(*group.stored, column, 1, chunks);
    return chunks;
  }
  if (group.rows && columns.empty()) return chunks;
  std::vector<Block> batches;
  report.rows = 0;
  read_batches(InputBytes(work, file.input), table, file, group.number, columns, INT32_MAX,
               [&](Block batch, std::size_t rows) {
                 batches.push_back(std::move(batch));
                 report.rows += rows;
                 return true;
               });
  if (group.rows && report.rows != *group.rows)
    fail(printable(file.input.name), " is damaged: a row group has other rows than its metadata says");
  if (batches.size() == 1) return batches.front();
  for (std::size_t i = 0; i < columns.size(); ++i)
    chunks.push_back(encode(decode_column(batches, i, table.head.schema[columns[i]].type.storage())));
  return chunks;
}

}  // namespace cleave::core
