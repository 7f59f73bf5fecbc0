#include "split/keys/ordinals.h"

#include <nlohmann/json.hpp>

#include "base/radix_sort.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "frame/value_json.h"
#include "frame/value_order.h"
#include "mrtask/runtime/task.h"
#include "split/keys/map_chunks.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

struct Entry {
  std::uint64_t ordinal;
  std::uint64_t weight;
};

struct Entries {
  Buffer sorted;
  std::uint64_t missing = 0;
};

double heaviest_weight(Job& job, const KeyFrame& weights) {
  const auto heaviest_in = [](ChunkInput& chunk) -> Block {
    const Field& field = chunk.schema.front();
    double heaviest = 0;
    for (const double weight : as_doubles(field.type, decode(chunk.columns.front()))) {
      if (weight < 0 || std::isinf(weight))
        fail(option("weight"), " needs finite numbers from 0 up, but column ", quote(field.name), " has others");
      heaviest = std::max(heaviest, weight);
    }
    return {Buffer::copy_of(std::array{heaviest})};
  };
  double heaviest = 0;
  for (const Block& found : map_chunks<"split.find_heaviest">(heaviest_in).collect(job, {weights}))
    heaviest = std::max(heaviest, found.front().as<double>().front());
  return heaviest;
}

struct TallyValues {
  static constexpr std::string_view name = "split.tally";
  KeyFrame columns;
  double unit = 1;

  std::vector<Need> needs(std::size_t chunk) const { return columns.needs(chunk); }
  Entries map(Work& /*work*/, std::size_t /*chunk*/, const Block& inputs) const {
    const Ordinals ordinals(columns.field().type, inputs.front());
    const Array<double> weights =
        inputs.size() > 1 ? as_doubles(columns.field(1).type, decode(inputs[1])) : Array<double>();
    Entries out;
    Array<Entry> entries(ordinals.values.size());
    std::size_t count = 0;
    for (std::size_t row = 0; row < entries.size(); ++row) {
      std::uint64_t weight = 1;
      if (!weights.empty()) weight = std::isnan(weights[row]) ? 0 : std::llrint(weights[row] * unit);
      entries[count] = {ordinals.values[row], weight};
      out.missing += ordinals.is_missing(row) ? weight : 0;
      count += ordinals.is_missing(row) ? 0 : 1;
    }
    entries.resize(count);
    radix_sort(entries, [](const Entry& entry) { return entry.ordinal; });
    count = 0;
    for (const Entry entry : entries) {
      if (count > 0 && entries[count - 1].ordinal == entry.ordinal) {
        entries[count - 1].weight += entry.weight;
      } else {
        entries[count++] = entry;
      }
    }
    entries.resize(count);
    out.sorted = Buffer(std::move(entries));
    return out;
  }

  static void reduce(Entries& left, const Entries& right) {
    const auto first = left.sorted.as<Entry>();
    const auto second = right.sorted.as<Entry>();
    Array<Entry> merged(first.size() + second.size());
    Entry* out = merged.data();
    auto a = first.begin();
    auto b = second.begin();
    if (!first.empty() && !second.empty() && first.back().ordinal >= second.front().ordinal) {
      while (a != first.end() && b != second.end()) {
        const std::uint64_t takes_a = a->ordinal <= b->ordinal ? 1 : 0;
        const std::uint64_t takes_b = b->ordinal <= a->ordinal ? 1 : 0;
        *out++ = {std::min(a->ordinal, b->ordinal), (a->weight & -takes_a) + (b->weight & -takes_b)};
        a += static_cast<std::ptrdiff_t>(takes_a);
        b += static_cast<std::ptrdiff_t>(takes_b);
      }
    }
    merged.resize(std::copy(b, second.end(), std::copy(a, first.end(), out)) - merged.data());
    left = {Buffer(std::move(merged)), left.missing + right.missing};
  }
};

Tally tally(Job& job, const KeyFrame& columns, double unit) {
  job.stage("sorting keys");
  const Entries all = run(job, TallyValues{columns, unit}, columns.frame.homes);
  const auto entries = all.sorted.as<Entry>();
  Tally out{Array<std::uint64_t>(entries.size()), Array<std::uint64_t>(entries.size() + 1), all.missing, unit};
  out.before[0] = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    out.ordinals[i] = entries[i].ordinal;
    out.before[i + 1] = out.before[i] + entries[i].weight;
  }
  return out;
}

}  // namespace

Ordinals::Ordinals(const DataType& type, const Buffer& chunk) : values(rows_of(chunk)) {
  Values decoded = decode(chunk);
  if (decoded.storage == Storage::integers) {
    std::ranges::transform(decoded.integers, values.begin(),
                           [flip = ordinal_of(type, 0)](std::int64_t value) { return value ^ flip; });
    missing = std::move(decoded.nulls);
    return;
  }
  const Array<double> numbers = as_doubles(type, decoded);
  missing.resize(numbers.size());
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    values[row] = ordinal_of(numbers[row]);
    missing[row] = std::isnan(numbers[row]) ? 1 : 0;
  }
}

double float_of_ordinal(std::uint64_t ordinal) {
  return std::bit_cast<double>((ordinal & sign_bit) != 0 ? ordinal ^ sign_bit : ~ordinal);
}

Json ordinal_json(const DataType& type, std::uint64_t ordinal) {
  if (type.storage() != Storage::integers) {
    return value_json({Type::floating},
                      {.storage = Storage::floats, .floats = Array<double>(1, float_of_ordinal(ordinal))}, 0);
  }
  return value_json(type,
                    {.integers = Array<std::int64_t>(1, static_cast<std::int64_t>(ordinal ^ ordinal_of(type, 0)))}, 0);
}

Tally Tally::of_rows(Job& job, const KeyFrame& column) { return tally(job, column, 1); }

Tally Tally::of_weights(Job& job, const KeyFrame& column_and_weight) {
  const Field& field = column_and_weight.field(1);
  if (!field.type.is_number())
    fail(option("weight"), " needs numbers, but column ", quote(field.name), " is of type ", name_of(field.type.kind));
  // Weights are summed as integers, so that the order does not matter, in the finest unit whose sum fits 62 bits.
  int exponent = 0;
  std::frexp(heaviest_weight(job, column_and_weight.only(1)), &exponent);
  const int bits = 62 - static_cast<int>(std::bit_width(column_and_weight.frame.layout.rows()));
  return tally(job, column_and_weight, std::ldexp(1.0, std::min(bits - exponent, 1000)));
}

FrameInfo classify(Job& job, const KeyFrame& column, std::vector<std::uint64_t> bounds, std::uint32_t if_missing) {
  CLEAVE_ASSERT(std::ranges::is_sorted(bounds));
  const auto classify_chunk = [](ChunkInput& chunk, const std::vector<std::uint64_t>& cuts, std::uint32_t null_class) {
    const Ordinals ordinals(chunk.schema.front().type, chunk.columns.front());
    Array<std::uint32_t> classes(ordinals.values.size());
    find_parts(cuts, ordinals.values, classes.data());
    for (std::size_t row = 0; row < ordinals.missing.size(); ++row)
      classes[row] = ordinals.is_missing(row) ? null_class : classes[row];
    return Block{encode_ids(classes, std::max<std::uint32_t>(cuts.size(), null_class))};
  };
  const ChunkCall call = map_chunks<"split.classify">(classify_chunk, std::move(bounds), if_missing);
  return call.store(job, {column}, {{"", {Type::integer}}}).frame;
}

}  // namespace cleave::core
