#include "api/inspect.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "api/source.h"
#include "frame/chunk.h"
#include "frame/value_json.h"
#include "io/table/open_table.h"
#include "mrtask/runtime/task.h"
#include "mrtask/store/statistics.h"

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
  void serialize(auto& archive) { archive(source, rows); }
};

struct Encodings {
  std::uint64_t bytes = 0;
  std::map<std::string, std::uint64_t> chunks;

  void serialize(auto& archive) { archive(bytes, chunks); }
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
  void serialize(auto& archive) { archive(frame); }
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

}  // namespace

Json describe_verb(const Context& context, const Arguments& arguments) {
  const Subject subject = Subject::of(context, arguments, arguments.operands);
  if (subject.frame && !arguments.has("columns")) {
    const FrameEntry& frame = subject.frame->entry();
    return description(frame.schema, frame.rows, frame.chunks, cached_statistics(*subject.frame, context.observer));
  }
  Json result;
  subject.run_job(context, "describe", [&](Job& job) {
    const FrameInfo frame = Source(job, subject).load(Keep::while_room);
    result = description(frame.schema, frame.layout.rows(), frame.layout.chunks(), compute_statistics(job, frame));
  });
  return result;
}

Json head_verb(const Context& context, const Arguments& arguments) {
  const std::uint64_t wanted = arguments.count("lines").value_or(10);
  Subject subject = Subject::of(context, arguments, arguments.operands);
  // A record may take many lines.
  subject.options.enough_lines = std::min<std::uint64_t>(wanted, UINT32_MAX) * 100 + 1000;
  Json result;
  subject.run_job(context, "head", [&](Job& job) {
    const RowSource source = Source(job, subject).rows();
    if (source.table) {
      Table table = *source.table;
      cut_into_pieces(job, table, frame_chunk_size / 16);
      std::vector<ColumnRead> reads = selected_reads(table, true);
      for (ColumnRead& read : reads)
        read.as_spelled = table.format->has_text_cells && table.forced_types[read.column] != Type::binary;
      const std::vector<Block> blocks = first_rows(job, table, wanted, reads);
      result = rows_json(schema_of(table, reads), blocks, wanted);
      return;
    }
    const FrameInfo& frame = source.frame;
    const auto chunks = std::min<std::size_t>(
        std::ranges::lower_bound(frame.layout.starts, wanted) - frame.layout.starts.begin(), frame.homes.size());
    result = rows_json(KeyFrame{frame, source.columns}.schema(),
                       run(job, FirstRows{source, wanted}, std::span(frame.homes).first(chunks)), wanted);
  });
  return result;
}

Json layout_verb(const Context& context, const Arguments& arguments) {
  Json result;
  Subject::of(FrameHandle::open(context.node(), arguments.operands[0]), arguments)
      .run_job(context, "layout", [&](Job& job) {
        const FrameInfo& frame = job.frame();
        result = {{"frame", arguments.operands[0]},
                  {"rows", frame.layout.rows()},
                  {"layout", frame.layout.starts},
                  {"chunks", Json::array()}};
        for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk) {
          Json copies = Json::array();
          for (const NodeId node : frame.copies.empty() ? std::vector<NodeId>{} : frame.copies[chunk])
            copies.push_back(job.member(node).address);
          result["chunks"].push_back({{"rows", frame.layout.rows_in(chunk)},
                                      {"node", job.member(frame.homes[chunk]).address},
                                      {"copies", copies}});
        }
        std::vector<Encodings> encodings = run(job, CountEncodings{frame}, frame.homes);
        encodings.resize(frame.schema.size());
        for (std::size_t i = 0; i < encodings.size(); ++i) {
          result["columns"].push_back({{"name", frame.schema[i].name},
                                       {"type", name_of(frame.schema[i].type.kind)},
                                       {"bytes", encodings[i].bytes},
                                       {"encodings", encodings[i].chunks}});
        }
      });
  return result;
}

}  // namespace cleave::core
