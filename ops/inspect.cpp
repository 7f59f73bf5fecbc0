// The commands that show what a table holds.

#include "frame/chunk.h"
#include "frame/value_json.h"
#include "io/table/open_table.h"
#include "mrtask/runtime/task.h"
#include "mrtask/store/statistics.h"
#include "ops/table/open_table.h"
#include "split/keys/keys.h"

namespace cleave::core {
namespace {

struct FirstRows {
  static constexpr std::string_view name = "frame.first_rows";
  RowSource source;
  std::uint64_t rows = 0;

  std::vector<Need> needs(std::size_t chunk) const { return source.needs(chunk); }
  Block map(Work& /*work*/, std::size_t chunk, Block columns) const {
    const Layout& layout = source.frame.layout;
    Array<std::uint32_t> first(std::min<std::uint64_t>(rows - layout.starts[chunk], layout.rows_in(chunk)));
    std::iota(first.begin(), first.end(), 0);
    for (Buffer& column : columns) column = take(column, first);
    return columns;
  }
};

struct Encodings {
  std::uint64_t bytes = 0;
  std::map<std::string, std::uint64_t> chunks;
};

struct CountEncodings {
  static constexpr std::string_view name = "frame.encodings";
  FrameInfo frame;

  std::vector<Need> needs(std::size_t chunk) const { return {frame.need(chunk)}; }
  static std::vector<Encodings> map(Work& /*work*/, std::size_t /*chunk*/, const Block& columns) {
    std::vector<Encodings> found;
    for (const Buffer& column : columns) found.push_back({column.size(), {{encoding_of(column), 1}}});
    return found;
  }
  static void reduce(std::vector<Encodings>& left, const std::vector<Encodings>& right) {
    for (std::size_t i = 0; i < left.size(); ++i) {
      left[i].bytes += right[i].bytes;
      for (const auto& [encoding, chunks] : right[i].chunks) left[i].chunks[encoding] += chunks;
    }
  }
};

Json column_json(const Field& field, const Statistics& column) {
  const auto extreme = [&](const Buffer& chunk) {
    return chunk.empty() ? Json() : value_json(field.type, decode(chunk), 0);
  };

  return {{"name", field.name},
          {"type", name_of(field.type.kind)},
          {"nulls", column.nulls},
          {"distinct", column.distinct},
          {"distinct_is_exact", column.distinct_is_exact},
          {"min", extreme(column.least)},
          {"max", extreme(column.greatest)},
          {"mean", finite(column.mean)},
          {"std", finite(column.deviation)},
          {"histogram", is_measurable(field.type) ? Json(column.histogram) : Json()},
          {"bytes", column.bytes}};
}

Json description(const Schema& schema, std::uint64_t rows, std::uint64_t chunks,
                 const std::vector<Statistics>& statistics) {
  Json columns = Json::array();
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    columns.push_back(column_json(schema[i], statistics[i]));
    bytes += statistics[i].bytes;
  }
  return {{"rows", rows}, {"chunks", chunks}, {"bytes", bytes}, {"columns", std::move(columns)}};
}

Json rows_json(const Schema& schema, const std::vector<Block>& blocks, std::uint64_t most) {
  Json rows = Json::array();
  for (const Block& block : blocks) {
    std::vector<Json> columns;
    for (const Buffer& chunk : block) columns.push_back(values_json(schema[columns.size()], chunk));
    for (std::size_t row = 0; row < columns.front().size() && rows.size() < most; ++row) {
      Json& cells = rows.emplace_back(Json::array());
      for (Json& column : columns) cells.push_back(std::move(column[row]));
    }
  }
  return {{"columns", names_of(schema)}, {"rows", std::move(rows)}};
}

struct DescribeRequest final : Request {
  std::vector<std::string> operands;
  InputOptions input;

  void declare(OptionSet& options) override {
    options.operands("INPUT...", operands);
    input.declare(options);
  }

  Json run(const Context& context) override {
    const TableRef table = input.table(context, operands);
    if (table.frame && table.reading.columns.empty() && table.reading.where.empty()) {
      const FrameEntry& frame = table.frame->entry();
      return description(frame.schema, frame.rows, frame.chunks, cached_statistics(*table.frame, context.observer));
    }
    Json result;
    run_on_tables(context, "describe", {&table, 1}, [&](Job& job) {
      const FrameInfo frame = load_table(job, OpenTable::of(job, table), Keep::while_room);
      result = description(frame.schema, frame.layout.rows(), frame.layout.chunks(), compute_statistics(job, frame));
    });
    return result;
  }
};

Json head_of_files(Job& job, Table table, std::uint64_t wanted) {
  cut_into_pieces(job, table, frame_chunk_size / 16);
  std::vector<ColumnRead> reads = selected_reads(table, true);
  for (ColumnRead& read : reads)
    read.as_spelled = table.format->has_text_cells && table.forced_types[read.column] != Type::binary;
  const std::vector<Block> blocks = first_rows(job, table, wanted, reads);
  return rows_json(schema_of(table, reads), blocks, wanted);
}

Json head_of_frame(Job& job, const RowSource& rows, std::uint64_t wanted) {
  const FrameInfo& frame = rows.frame;
  const auto chunks = std::min<std::size_t>(
      std::ranges::lower_bound(frame.layout.starts, wanted) - frame.layout.starts.begin(), frame.homes.size());
  return rows_json(KeyFrame{frame, rows.columns}.schema(),
                   run(job, FirstRows{rows, wanted}, std::span(frame.homes).first(chunks)), wanted);
}

struct HeadRequest final : Request {
  std::vector<std::string> operands;
  std::uint64_t wanted = 10;
  InputOptions input;

  void declare(OptionSet& options) override {
    options.operands("INPUT...", operands);
    options.section("Rows");
    options.count("lines", wanted, "N", "how many rows; 10 by default").letter = 'n';
    input.declare(options);
  }

  Json run(const Context& context) override {
    TableRef table = input.table(context, operands);
    // A record may take many lines.
    if (table.reading.where.empty())
      table.reading.enough_lines = std::min<std::uint64_t>(wanted, UINT32_MAX) * 100 + 1000;
    Json result;
    run_on_tables(context, "head", {&table, 1}, [&](Job& job) {
      const RowSource rows = OpenTable::of(job, table).rows;
      result = rows.table ? head_of_files(job, *rows.table, wanted) : head_of_frame(job, rows, wanted);
    });
    return result;
  }
};

Json layout_of(Job& job, const std::string& name) {
  const FrameInfo& frame = job.frame();
  Json result{
      {"frame", name}, {"rows", frame.layout.rows()}, {"layout", frame.layout.starts}, {"chunks", Json::array()}};
  for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk) {
    Json copies = Json::array();
    for (const NodeId node : frame.copies.empty() ? std::vector<NodeId>{} : frame.copies[chunk])
      copies.push_back(job.member(node).address);
    result["chunks"].push_back(
        {{"rows", frame.layout.rows_in(chunk)}, {"node", job.member(frame.homes[chunk]).address}, {"copies", copies}});
  }
  std::vector<Encodings> encodings = run(job, CountEncodings{frame}, frame.homes);
  encodings.resize(frame.schema.size());
  for (std::size_t i = 0; i < encodings.size(); ++i) {
    result["columns"].push_back({{"name", frame.schema[i].name},
                                 {"type", name_of(frame.schema[i].type.kind)},
                                 {"bytes", encodings[i].bytes},
                                 {"encodings", encodings[i].chunks}});
  }
  return result;
}

struct LayoutRequest final : Request {
  std::string name;

  void declare(OptionSet& options) override { options.operand("FRAME", name); }
  Json run(const Context& context) override {
    const TableRef table{FrameHandle::open(context.node(), name)};
    Json result;
    run_on_tables(context, "layout", {&table, 1}, [&](Job& job) { result = layout_of(job, name); });
    return result;
  }
};

}  // namespace

std::unique_ptr<Request> describe_request() { return std::make_unique<DescribeRequest>(); }
std::unique_ptr<Request> head_request() { return std::make_unique<HeadRequest>(); }
std::unique_ptr<Request> layout_request() { return std::make_unique<LayoutRequest>(); }

}  // namespace cleave::core
