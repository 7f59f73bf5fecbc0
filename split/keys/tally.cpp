// A sample sort: each batch of rows is sorted and cut at splitters, and each receiver sorts one range of values.

#include "split/keys/tally.h"

#include "base/radix_sort.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/keys/batches.h"
#include "split/keys/map_chunks.h"
#include "split/keys/ordinals.h"

namespace cleave::core {
namespace {

using Entry = Tally::Entry;
constexpr std::size_t page_entries = 4096;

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

/// The value at which each receiver's range but the first starts.
std::vector<std::uint64_t> find_splitters(Job& job, const KeyFrame& column) {
  const auto [chunks, step] = sample_for_splitters(job, column);
  Array<std::uint64_t> sample;
  for (const Block& block : chunks) {
    const Ordinals ordinals(column.field().type, block.front());
    for (std::size_t i = 0; i < ordinals.values.size(); ++i) {
      if (!ordinals.is_missing(i)) sample.push_back(ordinals.values[i]);
    }
  }
  radix_sort(sample, std::identity());
  sample.resize(std::unique(sample.begin(), sample.end()) - sample.begin());
  std::vector<std::uint64_t> splitters;
  for (std::size_t i = step; i < sample.size(); i += step) splitters.push_back(sample[i]);
  return splitters;
}

/// Leaves one entry for each value.
void sort_and_sum(Array<Entry>& entries) {
  radix_sort(entries, [](const Entry& entry) { return entry.ordinal; });
  std::size_t count = 0;
  for (const Entry entry : entries) {
    if (count > 0 && entries[count - 1].ordinal == entry.ordinal) {
      entries[count - 1].weight += entry.weight;
    } else {
      entries[count++] = entry;
    }
  }
  // A copy gives back the room of many equal values.
  if (count < entries.size() / 2) entries = Array<Entry>(std::span<const Entry>(entries.data(), count));
  entries.resize(count);
}

struct SendValues {
  static constexpr std::string_view name = "split.send_values";
  KeyFrame columns;
  std::vector<Run> batches;
  std::vector<std::uint64_t> splitters;
  double unit = 1;
  SetId set = 0;

  /// Returns the weight of the rows without a value.
  std::uint64_t map(Work& work, std::size_t batch, const Block& /*inputs*/) const {
    const Range chunks = batches[batch].chunks;
    Array<Entry> entries(columns.frame.layout.starts[chunks.end] - columns.frame.layout.starts[chunks.begin]);
    std::size_t count = 0;
    std::uint64_t missing = 0;
    for (std::size_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
      const Block inputs = work.read(columns.needs(chunk));
      const Ordinals ordinals(columns.field().type, inputs.front());
      const Array<double> weights =
          inputs.size() > 1 ? as_doubles(columns.field(1).type, decode(inputs[1])) : Array<double>();
      for (std::size_t row = 0; row < ordinals.values.size(); ++row) {
        std::uint64_t weight = 1;
        if (!weights.empty()) weight = std::isnan(weights[row]) ? 0 : std::llrint(weights[row] * unit);
        entries[count] = {ordinals.values[row], weight};
        missing += ordinals.is_missing(row) ? weight : 0;
        count += ordinals.is_missing(row) ? 0 : 1;
      }
    }
    entries.resize(count);
    sort_and_sum(entries);

    const Buffer all(std::move(entries));
    const auto sorted = all.as<Entry>();
    Block sections;
    for (std::size_t range = 0, begin = 0; range <= splitters.size(); ++range) {
      const std::size_t end =
          range == splitters.size()
              ? sorted.size()
              : std::ranges::lower_bound(sorted, splitters[range], {}, &Entry::ordinal) - sorted.begin();
      sections.push_back(all.slice(begin * sizeof(Entry), (end - begin) * sizeof(Entry)));
      begin = end;
    }
    work.put(set, batch, std::move(sections), Keep::while_room);
    return missing;
  }
  static void reduce(std::uint64_t& left, std::uint64_t right) { left += right; }
};

struct SortedRange {
  /// Their ends count from their own starts.
  std::vector<Tally::Page> pages{};
  std::uint64_t memory_limit = 0;
};

struct SortRange {
  static constexpr std::string_view name = "split.sort_range";
  Exchange values;
  SetId set = 0;

  std::vector<Need> needs(std::size_t receiver) const { return values.needs(receiver); }
  SortedRange map(Work& work, std::size_t receiver, Block sections) const {
    Array<Entry> entries;
    entries.reserve(bytes_of(sections) / sizeof(Entry));
    for (const Buffer& section : std::exchange(sections, {})) entries.append(section.as<Entry>());
    sort_and_sum(entries);
    SortedRange range{.memory_limit = work.budget()->limit()};
    for (std::size_t first = 0; first < entries.size(); first += page_entries) {
      Tally::Page page{{work.node(), set, receiver, static_cast<std::uint32_t>(range.pages.size()), 1},
                       entries[first].ordinal};
      for (Entry& entry : std::span(&entries[first], std::min(page_entries, entries.size() - first))) {
        page.heaviest = std::max(page.heaviest, entry.weight);
        entry.weight = page.end_weight += entry.weight;
        ++page.end_rank;
      }
      range.pages.push_back(page);
    }
    const Buffer all(std::move(entries));
    for (const Tally::Page& page : range.pages)
      sections.push_back(all.slice(sections.size() * page_entries * sizeof(Entry), page.end_rank * sizeof(Entry)));
    work.put(set, receiver, std::move(sections), Keep::while_room);
    return range;
  }
};

struct FetchPage {
  static constexpr std::string_view name = "split.fetch_page";
  Need page;

  std::vector<Need> needs(std::size_t /*item*/) const { return {page}; }
  static Buffer map(Work& /*work*/, std::size_t /*item*/, const Block& inputs) { return inputs.front(); }
};

}  // namespace

Tally::Tally(Job& job, const KeyFrame& columns, double unit) : job_(&job), unit_(unit) {
  if (columns.frame.layout.rows() == 0) return;
  job.stage("sorting keys");
  const std::vector<std::uint64_t> splitters = find_splitters(job, columns.only(0));
  const std::vector<Run> batches = batches_of(columns.frame);
  const Exchange values{job.new_set(), nodes_of(batches)};
  missing_ = run(job, SendValues{columns, batches, splitters, unit, values.set}, values.senders);
  for (const SortedRange& range :
       run(job, SortRange{values, job.new_set()}, spread(splitters.size() + 1, job.nodes()))) {
    most_cached_ = range.memory_limit / 8 / (page_entries * sizeof(Entry));
    for (Page page : range.pages) {
      page.end_rank = size_ += page.end_rank;
      page.end_weight += first_weight(pages_.size());
      pages_.push_back(page);
    }
  }
  job.release(values.set);
}

Tally Tally::of_rows(Job& job, const KeyFrame& column) { return {job, column, 1}; }

Tally Tally::of_weights(Job& job, const KeyFrame& column_and_weight) {
  const Field& field = column_and_weight.field(1);
  if (!field.type.is_number())
    fail(option("weight"), " needs numbers, but column ", quote(field.name), " is of type ", name_of(field.type.kind));
  // Weights are summed as integers, so that the order does not matter, in the finest unit whose sum fits 62 bits.
  int exponent = 0;
  std::frexp(heaviest_weight(job, column_and_weight.only(1)), &exponent);
  const int bits = 62 - static_cast<int>(std::bit_width(column_and_weight.frame.layout.rows()));
  return {job, column_and_weight, std::ldexp(1.0, std::min(bits - exponent, 1000))};
}

std::span<const Entry> Tally::entries(std::size_t page) const {
  auto found = cached_.find(page);
  if (found == cached_.end()) {
    if (cached_.size() > std::max<std::size_t>(most_cached_, 64)) cached_.clear();
    const Need& need = pages_[page].need;
    found = cached_.emplace(page, run_on(*job_, need.node, FetchPage{need})).first;
  }
  return found->second.as<Entry>();
}

Entry Tally::entry(std::size_t rank) const {
  CLEAVE_ASSERT(rank < size_);
  const std::size_t page = std::ranges::upper_bound(pages_, rank, {}, &Page::end_rank) - pages_.begin();
  const Entry own = entries(page)[rank - first_rank(page)];
  return {own.ordinal, added_to_first_ + first_weight(page) + own.weight};
}

std::uint64_t Tally::before(std::size_t rank) const {
  if (rank == 0) return 0;
  return rank == size_ ? added_to_first_ + pages_.back().end_weight : entry(rank - 1).weight;
}

std::size_t Tally::rank_of(std::uint64_t ordinal) const {
  const std::size_t after = std::ranges::lower_bound(pages_, ordinal, {}, &Page::first_ordinal) - pages_.begin();
  if (after == 0) return 0;
  const std::span<const Entry> own = entries(after - 1);
  return first_rank(after - 1) + (std::ranges::lower_bound(own, ordinal, {}, &Entry::ordinal) - own.begin());
}

std::size_t Tally::rank_reaching(std::uint64_t weight) const {
  if (weight == 0) return 0;
  weight -= std::min(weight, added_to_first_);
  const std::size_t page = std::ranges::lower_bound(pages_, weight, {}, &Page::end_weight) - pages_.begin();
  if (page == pages_.size()) return size_ + 1;
  const std::span<const Entry> own = entries(page);
  const auto last = std::ranges::lower_bound(own, weight - first_weight(page), {}, &Entry::weight);
  return first_rank(page) + (last - own.begin()) + 1;
}

std::size_t Tally::heaviest() const {
  const auto page = std::ranges::max_element(pages_, {}, &Page::heaviest);
  if (weight(0) >= page->heaviest) return 0;
  std::size_t rank = first_rank(page - pages_.begin());
  while (weight(rank) != page->heaviest) ++rank;
  return rank;
}

std::vector<std::size_t> Tally::heavier_than(std::uint64_t limit) const {
  std::vector<std::size_t> ranks;
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    if (page > 0 && pages_[page].heaviest <= limit) continue;
    for (std::size_t rank = first_rank(page); rank < pages_[page].end_rank; ++rank) {
      if (weight(rank) > limit) ranks.push_back(rank);
    }
  }
  return ranks;
}

}  // namespace cleave::core
