#include "iterate/learn/features.h"

#include <fast_float/fast_float.h>

#include "base/key_table.h"
#include "base/text.h"
#include "frame/arrow/arrow_type.h"
#include "frame/calendar.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "io/text/cell.h"
#include "io/text/records_builder.h"
#include "iterate/frames.h"
#include "mrtask/runtime/task.h"
#include "mrtask/store/statistics.h"
#include "split/keys/key_index.h"

namespace cleave::core {
namespace {

/// Times count in days, so that their unit does not matter.
double unit_of(const DataType& type) {
  return type.kind == Type::timestamp ? static_cast<double>(powers_of_ten[type.scale]) * seconds_per_day : 1;
}

struct EncodeFeatures {
  static constexpr std::string_view name = "learn.encode_features";
  FeatureMap features;
  KeyFrame table;
  SetId set = 0;
  std::vector<KeyTable> values{};

  void setup(Work& /*work*/) {
    for (const FeatureMap::Source& source : features.sources) {
      KeyTable& known = values.emplace_back();
      for (const std::string& value : source.values) known.intern(value);
    }
  }

  std::vector<Need> needs(std::size_t chunk) const { return table.needs(chunk); }

  void map(Work& work, std::size_t chunk, const Block& columns) const {
    const std::size_t rows = table.frame.layout.rows_in(chunk);
    const Values lines = features.is_sparse ? decode(columns.front()) : Values{};
    const Array<Feature> dense = features.is_sparse ? Array<Feature>() : dense_features(columns, chunk);
    CLEAVE_ASSERT(dense.size() == features.sources.size() * rows || features.is_sparse);
    RecordsBuilder out(2 * bytes_of(columns));
    const auto add = [&](Feature feature) { std::memcpy(out.bytes.extend(sizeof feature), &feature, sizeof feature); };
    for (std::size_t row = 0; row < rows; ++row) {
      add({0, 1});
      if (features.is_sparse) parse_pairs(lines.texts[row], table.frame.layout.starts[chunk] + row, add);
      for (std::size_t i = 0; i < features.sources.size(); ++i) {
        if (dense[i * rows + row].value != 0) add(dense[i * rows + row]);
      }
      out.end_record({});
    }
    work.put(set, chunk, {std::move(out).finish()}, Keep::while_room);
  }

  /// Column by column. A value of 0 stands for none.
  Array<Feature> dense_features(const Block& columns, std::size_t chunk) const {
    Array<Feature> dense;
    std::uint32_t first = 1;
    for (std::size_t i = 0; i < columns.size(); first += features.sources[i++].size()) {
      const FeatureMap::Source& source = features.sources[i];
      const DataType& type = table.field(i).type;
      const Buffer own = source.is_text ? as_texts(type, columns[i]) : columns[i];
      const Values decoded = decode(own);
      if (source.is_text) {
        Array<std::uint32_t> ids(decoded.size());
        values[i].find(decoded.texts, ids.data());
        for (std::size_t row = 0; row < ids.size(); ++row)
          dense.push_back({first + ids[row], ids[row] == KeyTable::absent || decoded.is_null(row) ? 0.F : 1.F});
        continue;
      }
      // A column without any value has no type of its own.
      const bool is_void = type.kind == Type::text && std::ranges::all_of(decoded.texts, is_null_word);
      if (!is_measurable(type) && !is_void)
        fail("column ", quote(source.column), " is of type ", name_of(type.kind),
             " here, but the model has numbers for it; see ", option("null"), " and ", option("type"));
      for (const double number : is_void ? Array<double>(decoded.size(), NAN) : as_doubles(type, decoded)) {
        if (std::isinf(number))
          fail("row ", with_commas(table.frame.layout.starts[chunk] + dense.size() % decoded.size() + 1),
               " has an infinite ", quote(source.column));
        dense.push_back({first, std::isnan(number)
                                    ? 0.F
                                    : static_cast<float>((number / unit_of(type) - source.mean) / source.deviation)});
      }
    }
    return dense;
  }

  template <class Add>
  static void parse_pairs(std::string_view line, std::uint64_t row, const Add& add) {
    const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
    for (const char* at = line.begin(); at != line.end() && *at != '#';) {
      const char* start = at;
      std::uint64_t index = 0;
      for (; at != line.end() && *at >= '0' && *at <= '9' && index < UINT32_MAX; ++at) index = 10 * index + (*at - '0');
      float value = 0;
      const bool has_index = at != start && at + 1 < line.end() && *at == ':' && index < UINT32_MAX;
      const auto parsed =
          fast_float::from_chars(has_index ? at + (at[1] == '+' ? 2 : 1) : line.end(), line.end(), value);
      const bool is_pair =
          parsed.ec == std::errc() && std::isfinite(value) && (parsed.ptr == line.end() || is_space(*parsed.ptr));
      at = is_pair ? parsed.ptr : std::find_if(at, line.end(), is_space);
      if (is_pair && std::abs(value) > 1e-30F) add({static_cast<std::uint32_t>(index + 1), value});
      if (!is_pair && !std::string_view(start, at).starts_with("qid:"))
        fail("row ", with_commas(row + 1), " has ", quote({start, at}), " where a sparse row has index:value");
      at = std::find_if_not(at, line.end(), is_space);
    }
  }
  void serialize(auto& archive) { archive(features, table, set); }
};

/// The values that at least two rows have. A weight for any other could only memorise its one row.
std::vector<std::string> repeated_values(Job& job, const KeyFrame& column) {
  const KeyIndex index = KeyIndex::build(job, column);
  job.release(index.run_ids.set);
  const Values values = index.values(0);
  std::vector<std::string> texts;
  for (std::size_t key = 0; key < index.size(); ++key) {
    if (index.sizes[key] > 1 && !values.is_null(key)) texts.push_back(text_of(column.field().type, values, key));
  }
  return texts;
}

}  // namespace

std::pair<double, double> moments_of(const Summary& summary) {
  const double deviation = std::sqrt(summary.spread / static_cast<double>(summary.values));
  if (summary.low == summary.high || !std::isnormal(deviation)) return {summary.low, 1};
  const double step = std::ldexp(1.0, std::ilogb(deviation) - 20);
  return {std::round(summary.mean / step) * step, std::round(deviation / step) * step};
}

FeatureMap FeatureMap::fit(Job& job, const KeyFrame& columns) {
  FeatureMap map;
  const std::vector<Summary> summaries = summarise(job, columns.frame);
  for (std::size_t i = 0; i < columns.columns.size(); ++i) {
    const auto& [name, type, descriptor] = columns.field(i);
    const Summary& summary = summaries[columns.columns[i]];
    if (is_row_number(columns.field(i))) continue;
    if (type.kind == Type::opaque || type.kind == Type::binary) {
      job.observer().note(cat("left out column ", quote(name), ", which is of type ", name_of(type.kind)));
    } else if (!is_measurable(type)) {
      Source source{.column = name, .is_text = true, .values = repeated_values(job, columns.only(i))};
      if (!source.values.empty()) map.sources.push_back(std::move(source));
    } else if (!std::isfinite(summary.mean + summary.spread)) {
      fail("column ", quote(name), " has infinite values; mend them, or leave it out with ", option("columns"));
    } else if (summary.low < summary.high) {
      const auto [mean, deviation] = moments_of(summary);
      map.sources.push_back({name, false, mean / unit_of(type), deviation / unit_of(type)});
    }
  }
  if (map.sources.empty())
    fail("there is no column to learn from: none has numbers that differ, or a text that repeats");
  return map;
}

KeyFrame FeatureMap::encode(Job& job, const FrameInfo& table) const {
  job.stage("encoding features");
  EncodeFeatures task{*this, {table}, job.new_set()};
  const std::vector<std::string> names = names_of(table.schema);
  if (is_sparse && !(names.size() == 2 && names[1] == "features"))
    fail("the model was learned from sparse rows of index:value, but these are not; see ", option("format"));
  if (is_sparse) task.table.columns = {1};
  for (const Source& source : sources) task.table.columns.push_back(find_column(names, source.column));
  const KeyFrame features{table.beside(task.set, {{"features", {Type::binary}}}), {0}};
  run(job, std::move(task), table.homes);
  return features;
}

}  // namespace cleave::core
