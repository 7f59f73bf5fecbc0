#include "split/keys/ordinals.h"

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/radix_sort.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "frame/value_json.h"
#include "frame/value_order.h"
#include "mrtask/runtime/task.h"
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

  void serialize(auto& archive) { archive(sorted, missing); }
};

struct FindHeaviest {
  static constexpr std::string_view name = "split.find_heaviest";
  KeyFrame weights;

  std::vector<Need> needs(std::size_t chunk) const { return weights.needs(chunk); }
  double map(Work& /*work*/, std::size_t /*chunk*/, const Block& inputs) const {
    double heaviest = 0;
    for (const double weight : as_doubles(weights.field().type, decode(inputs.front()))) {
      if (weight < 0 || std::isinf(weight))
        fail(option("weight"), " needs finite numbers from 0 up, but column ", quote(weights.field().name),
             " has others");
      heaviest = std::max(heaviest, weight);
    }
    return heaviest;
  }
  static void reduce(double& left, double right) { left = std::max(left, right); }
  void serialize(auto& archive) { archive(weights); }
};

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
      const std::uint64_t weight = weights.empty()            ? 1
                                   : std::isnan(weights[row]) ? 0
                                                              : std::llrint(weights[row] * unit);
      entries[count] = {ordinals.values[row], weight};
      ordinals.is_missing(row) ? out.missing += weight : ++count;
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
  void serialize(auto& archive) { archive(columns, unit); }
};

struct Classify {
  static constexpr std::string_view name = "split.classify";
  KeyFrame column;
  std::vector<std::uint64_t> bounds;
  std::uint32_t if_missing = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return column.needs(chunk); }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    const Ordinals ordinals(column.field().type, inputs.front());
    Array<std::uint32_t> classes(ordinals.values.size());
    find_parts(bounds, ordinals.values, classes.data());
    for (std::size_t row = 0; row < ordinals.missing.size(); ++row)
      classes[row] = ordinals.is_missing(row) ? if_missing : classes[row];
    work.put(set, chunk, {encode_ids(classes, std::max<std::uint32_t>(bounds.size(), if_missing))}, column.keep);
  }
  void serialize(auto& archive) { archive(column, bounds, if_missing, set); }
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
  // As fine a unit as leaves the sum within 62 bits. Sums of integers do not depend on their order.
  int exponent = 0;
  std::frexp(run(job, FindHeaviest{column_and_weight.only(1)}, column_and_weight.frame.homes), &exponent);
  const int bits = 62 - static_cast<int>(std::bit_width(column_and_weight.frame.layout.rows()));
  return tally(job, column_and_weight, std::ldexp(1.0, std::min(bits - exponent, 1000)));
}

FrameInfo classify(Job& job, const KeyFrame& column, std::vector<std::uint64_t> bounds, std::uint32_t if_missing) {
  FrameInfo classes = column.numbers(job.new_set());
  run(job, Classify{column, std::move(bounds), if_missing, classes.set}, column.frame.homes);
  return classes;
}

}  // namespace cleave::core
