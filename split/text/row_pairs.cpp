#include "split/text/row_pairs.h"

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>

#include "base/radix_sort.h"
#include "frame/chunk.h"
#include "frame/value_text.h"
#include "mrtask/runtime/task.h"
#include "split/text/normalizer.h"
#include "split/text/shared_words.h"
#include "split/text/shingler.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t batch_bytes = 4 << 20;

std::size_t chunk_of(const Layout& layout, std::uint64_t row) {
  return std::ranges::upper_bound(layout.starts, row) - layout.starts.begin() - 1;
}

/// The rows that one batch of pairs needs from one chunk.
struct TextRequest {
  std::uint32_t chunk;
  /// Its place among the requests to that chunk.
  std::uint32_t section;
  /// In the array of all requested rows.
  std::uint64_t begin;
  std::uint64_t end;
};

struct SendTexts {
  static constexpr std::string_view name = "text.send_texts";
  KeyFrame column;
  /// The chunks that are asked, and all requests in the order of their chunks.
  std::vector<std::uint32_t> chunks;
  Buffer requests;
  Buffer rows;
  SetId set = 0;

  std::vector<Need> needs(std::size_t item) const { return column.needs(chunks[item]); }
  void map(Work& work, std::size_t item, const Block& inputs) const {
    const std::uint32_t chunk = chunks[item];
    const auto own = std::ranges::equal_range(requests.as<TextRequest>(), chunk, {}, &TextRequest::chunk);
    Array<std::uint32_t> within;
    for (const TextRequest& request : own) {
      for (std::uint64_t i = request.begin; i < request.end; ++i)
        within.push_back(static_cast<std::uint32_t>(rows.as<std::uint32_t>()[i] - column.frame.layout.starts[chunk]));
    }
    std::vector<std::span<const std::uint32_t>> selections;
    for (const std::uint32_t* next = within.data(); const TextRequest& request : own) {
      selections.emplace_back(next, request.end - request.begin);
      next += request.end - request.begin;
    }
    work.put(set, chunk, take_each(inputs.front(), selections), Keep::while_few);
  }
};

/// Pairs in batches, whose texts have been sent.
struct Batches {
  DataType type;
  std::vector<NodeId> homes;
  SetId set = 0;
  std::uint64_t size = 0;
  Buffer pairs{};
  /// Batch by batch, and ascending within each.
  Buffer rows{};
  Buffer requests{};
  /// Each batch's first request, and then their count.
  std::vector<std::uint64_t> starts{0};

  std::size_t count() const { return starts.size() - 1; }
  std::span<const RowPair> pairs_of(std::size_t batch) const {
    const auto rest = pairs.as<RowPair>().subspan(batch * size);
    return rest.first(std::min<std::size_t>(size, rest.size()));
  }
  std::span<const TextRequest> requests_of(std::size_t batch) const {
    return requests.as<TextRequest>().subspan(starts[batch], starts[batch + 1] - starts[batch]);
  }
  std::vector<Need> needs(std::size_t batch) const {
    std::vector<Need> all;
    for (const TextRequest& request : requests_of(batch))
      all.push_back({homes[request.chunk], set, request.chunk, request.section, 1});
    return all;
  }

  /// Gives `hold` the normalised text of each pair's row, unless it has it, and `count` that of the other.
  Buffer count_each(const Work& work, std::size_t batch, const Block& sections,
                    const std::function<void(std::string_view)>& hold,
                    const std::function<std::uint32_t(std::string_view)>& count) const {
    Values values{type.storage()};
    for (const Buffer& section : sections) decode_onto(section, values);
    const auto own = rows.as<std::uint32_t>().subspan(requests_of(batch).front().begin, values.size());
    const auto place = [&](std::uint32_t row) { return std::ranges::lower_bound(own, row) - own.begin(); };
    Normalizer first;
    Normalizer second;
    Array<std::uint32_t> results;
    std::optional<std::uint32_t> held;
    for (const auto& [row, other] : pairs_of(batch)) {
      work.throw_if_cancelled();
      if (std::exchange(held, row) != row) hold(first(type, values, place(row)));
      results.push_back(count(second(type, values, place(other))));
    }
    return Buffer(std::move(results));
  }
};

Batches send_texts(Job& job, const KeyFrame& column, std::span<const RowPair> pairs, std::uint64_t mean_bytes) {
  const Layout& layout = column.frame.layout;
  Batches batches{column.field().type, column.frame.homes, job.new_set(), batch_bytes / (2 * mean_bytes + 128) + 1,
                  Buffer::copy_of(pairs)};
  Array<std::uint32_t> rows;
  Array<TextRequest> requests;
  std::vector<std::uint32_t> sections(layout.chunks());
  while (batches.count() * batches.size < pairs.size()) {
    job.throw_if_stopped();
    Array<std::uint32_t> own;
    for (const auto& [row, other] : batches.pairs_of(batches.count())) own.append(std::array{row, other});
    radix_sort(own, std::identity());
    std::uint64_t chunk_end = 0;
    for (const std::uint32_t row : std::span(own.begin(), std::unique(own.begin(), own.end()))) {
      if (row >= chunk_end) {
        const auto chunk = static_cast<std::uint32_t>(chunk_of(layout, row));
        chunk_end = layout.starts[chunk + 1];
        requests.push_back({chunk, sections[chunk]++, rows.size(), rows.size()});
      }
      rows.push_back(row);
      ++requests.back().end;
    }
    batches.starts.push_back(requests.size());
  }
  batches.rows = Buffer(std::move(rows));
  batches.requests = Buffer::copy_of(requests);

  radix_sort(requests, [](const TextRequest& request) { return request.chunk; });
  SendTexts task{column, {}, Buffer(std::move(requests)), batches.rows, batches.set};
  std::vector<NodeId> placement;
  for (std::uint32_t chunk = 0; chunk < sections.size(); ++chunk) {
    if (sections[chunk] == 0) continue;
    task.chunks.push_back(chunk);
    placement.push_back(column.frame.homes[chunk]);
  }
  run(job, std::move(task), placement);
  return batches;
}

struct CompareShingles {
  static constexpr std::string_view name = "text.compare_shingles";
  Batches batches;
  Shingling shingling;

  std::vector<Need> needs(std::size_t batch) const { return batches.needs(batch); }
  Buffer map(Work& work, std::size_t batch, const Block& sections) const {
    ShingleSet set(shingling);
    return batches.count_each(
        work, batch, sections, [&](std::string_view text) { set.hold(text); },
        [&](std::string_view text) { return set.shared_with(text); });
  }
};

struct CompareWords {
  static constexpr std::string_view name = "text.compare_words";
  Batches batches;
  std::uint32_t least_words = 0;

  std::vector<Need> needs(std::size_t batch) const { return batches.needs(batch); }
  Buffer map(Work& work, std::size_t batch, const Block& sections) const {
    SharedWords shared(least_words);
    std::string_view held;
    return batches.count_each(
        work, batch, sections, [&](std::string_view text) { held = text; },
        [&](std::string_view text) { return shared.longest(held, text).words; });
  }
};

template <class Task>
Array<std::uint32_t> compare_all(Job& job, const Task& task) {
  Array<std::uint32_t> all;
  for (const Buffer& results : run(job, task, spread(task.batches.count(), job.nodes())))
    all.append(results.as<std::uint32_t>());
  job.release(task.batches.set);
  return all;
}

struct FetchTexts {
  static constexpr std::string_view name = "text.fetch_texts";
  KeyFrame column;
  std::vector<std::uint32_t> rows;

  std::vector<Need> needs(std::size_t item) const { return column.needs(chunk_of(column.frame.layout, rows[item])); }
  std::string map(Work& /*work*/, std::size_t item, const Block& inputs) const {
    const Layout& layout = column.frame.layout;
    return text_of(column.field().type, decode(inputs.front()),
                   rows[item] - layout.starts[chunk_of(layout, rows[item])]);
  }
};

}  // namespace

Array<std::uint32_t> shared_shingle_counts(Job& job, const KeyFrame& column, std::span<const RowPair> pairs,
                                           const Shingling& shingling, std::uint64_t mean_bytes) {
  if (pairs.empty()) return {};
  return compare_all(job, CompareShingles{send_texts(job, column, pairs, mean_bytes), shingling});
}

Array<std::uint32_t> shared_word_counts(Job& job, const KeyFrame& column, std::span<const RowPair> pairs,
                                        std::uint32_t least_words, std::uint64_t mean_bytes) {
  if (pairs.empty()) return {};
  return compare_all(job, CompareWords{send_texts(job, column, pairs, mean_bytes), least_words});
}

std::vector<std::string> texts_of_rows(Job& job, const KeyFrame& column, std::span<const std::uint32_t> rows) {
  std::vector<NodeId> placement;
  for (const std::uint32_t row : rows) placement.push_back(column.frame.homes[chunk_of(column.frame.layout, row)]);
  return run(job, FetchTexts{column, {rows.begin(), rows.end()}}, placement);
}

}  // namespace cleave::core
