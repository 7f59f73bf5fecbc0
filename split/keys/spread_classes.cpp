// Classes are numbered in the order of their first rows, which takes two round trips. Each batch of rows sends its
// distinct keys to their receivers, and hears which of them it is the first to have. It numbers those, and the
// receivers pass the numbers on to the other batches.

#include "split/keys/spread_classes.h"

#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/keys/batches.h"
#include "split/keys/row_hashes.h"

namespace cleave::core {
namespace {

/// What all steps know. Each step's blocks are a set of their own.
struct Numbering {
  KeyFrame keys;
  std::vector<Run> batches;
  std::vector<NodeId> receivers;
  SetId first_set = 0;

  enum Step : std::uint8_t {
    local_numbers,      ///< For each chunk: its rows' keys, as their batch numbers them.
    receivers_of_keys,  ///< For each batch.
    sent_keys,
    received_numbers,  ///< For each receiver: the keys that came, as it numbers them.
    first_sizes,       ///< For each key that came: the rows of its class if it came first, or else 0.
    new_ranks,         ///< For each key that came first: its place among those of its batch.
    global_numbers,
    class_sizes,
    row_numbers,
    steps
  };
  SetId set(Step step) const { return first_set + step; }
  std::vector<Need> from_batches(Step step, std::size_t receiver) const {
    return Exchange{set(step), nodes_of(batches)}.needs(receiver);
  }
  std::vector<Need> from_receivers(Step step, std::size_t batch) const {
    return Exchange{set(step), receivers}.needs(batch);
  }
  Block read_own(const Work& work, Step step, std::size_t number, std::size_t sections = 1) const {
    return work.read(std::array{Need{work.node(), set(step), number, 0, static_cast<std::uint32_t>(sections)}});
  }
};

struct SendKeys {
  static constexpr std::string_view name = "classes.send_keys";
  Numbering all;

  void map(Work& work, std::size_t batch, const Block& /*inputs*/) const {
    const Range chunks = all.batches[batch].chunks;
    const std::uint64_t rows = all.keys.frame.layout.starts[chunks.end] - all.keys.frame.layout.starts[chunks.begin];
    // A key's value counts its rows.
    HashedKeyTable table(rows);
    Array<std::uint32_t> receivers;
    for (std::size_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
      RowHashes hashes(all.keys.frame.layout.rows_in(chunk));
      for (const Buffer& column : work.read(all.keys.needs(chunk))) hashes.add(column, false);
      Array<HashedKey> keys(hashes.first.size());
      for (std::size_t row = 0; row < keys.size(); ++row) keys[row] = hashes.key(row, 0);
      const Array<std::uint32_t> ids = table.number(keys);
      for (std::size_t row = 0; row < ids.size(); ++row) {
        if (table.firsts()[ids[row]].value++ == 0) receivers.push_back(hashes.receiver(row, all.receivers.size()));
      }
      work.put(all.set(Numbering::local_numbers), chunk, {encode_ids(ids, table.size())}, Keep::while_room);
    }
    work.put(all.set(Numbering::receivers_of_keys), batch, {encode_ids(receivers, all.receivers.size())},
             Keep::while_room);
    work.put(all.set(Numbering::sent_keys), batch,
             deal(receivers, all.receivers.size(), [&](std::size_t key) { return table.firsts()[key]; }),
             Keep::while_room);
  }
};

struct CountKeys {
  static constexpr std::string_view name = "classes.count_keys";
  Numbering all;

  std::vector<Need> needs(std::size_t receiver) const { return all.from_batches(Numbering::sent_keys, receiver); }
  void map(Work& work, std::size_t receiver, const Block& sections) const {
    HashedKeyTable table(bytes_of(sections) / sizeof(HashedKey));
    Array<std::uint32_t> numbers;
    Array<std::uint64_t> sizes;
    for (const Buffer& section : sections) {
      const std::span<const HashedKey> keys = section.as<HashedKey>();
      const Array<std::uint32_t> ids = table.number(keys);
      sizes.resize(table.size(), 0);
      for (std::size_t i = 0; i < keys.size(); ++i) sizes[ids[i]] += keys[i].value;
      numbers.append(ids);
    }
    Array<std::uint64_t> answers(numbers.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) answers[i] = std::exchange(sizes[numbers[i]], 0);
    work.put(all.set(Numbering::first_sizes), receiver, in_sections(std::move(answers), sections, sizeof(HashedKey)),
             Keep::while_room);
    work.put(all.set(Numbering::received_numbers), receiver,
             in_sections(std::move(numbers), sections, sizeof(HashedKey)), Keep::while_room);
  }
};

struct NewClasses {
  std::uint64_t count = 0;
  std::uint64_t largest = 0;
  std::uint64_t singles = 0;
};

struct RankNewKeys {
  static constexpr std::string_view name = "classes.rank_new_keys";
  Numbering all;

  std::vector<Need> needs(std::size_t batch) const { return all.from_receivers(Numbering::first_sizes, batch); }
  NewClasses map(Work& work, std::size_t batch, const Block& answers) const {
    Array<std::uint32_t> receivers = decode_ids(all.read_own(work, Numbering::receivers_of_keys, batch).front());
    Array<std::int64_t> sizes = in_own_order<std::int64_t>(receivers, answers);
    NewClasses found;
    for (std::size_t key = 0; key < sizes.size(); ++key) {
      if (sizes[key] == 0) continue;
      found.largest = std::max<std::uint64_t>(found.largest, sizes[key]);
      found.singles += sizes[key] == 1 ? 1 : 0;
      receivers[found.count] = receivers[key];
      sizes[found.count++] = sizes[key];
    }
    receivers.resize(found.count);
    sizes.resize(found.count);
    const auto rank_of = [](std::size_t rank) { return static_cast<std::uint32_t>(rank); };
    work.put(all.set(Numbering::new_ranks), batch, deal(receivers, answers.size(), rank_of), Keep::while_room);
    if (found.count > 0)
      work.put(all.set(Numbering::class_sizes), batch, {encode(Values{.integers = std::move(sizes)})}, all.keys.keep);
    return found;
  }
};

struct NumberClassKeys {
  static constexpr std::string_view name = "classes.number_keys";
  Numbering all;
  /// For each batch, the number of its first new class.
  std::vector<std::uint32_t> firsts;

  std::vector<Need> needs(std::size_t receiver) const { return all.from_batches(Numbering::new_ranks, receiver); }
  void map(Work& work, std::size_t receiver, const Block& ranks) const {
    // The receiver numbered its keys in this very order.
    Array<std::uint32_t> global;
    for (std::size_t batch = 0; batch < ranks.size(); ++batch) {
      for (const std::uint32_t rank : ranks[batch].as<std::uint32_t>()) global.push_back(firsts[batch] + rank);
    }
    const Block received = all.read_own(work, Numbering::received_numbers, receiver, ranks.size());
    Array<std::uint32_t> answers;
    answers.reserve(bytes_of(received) / sizeof(std::uint32_t));
    for (const Buffer& section : received) {
      for (const std::uint32_t number : section.as<std::uint32_t>()) answers.push_back(global[number]);
    }
    work.put(all.set(Numbering::global_numbers), receiver,
             in_sections(std::move(answers), received, sizeof(std::uint32_t)), Keep::while_room);
  }
};

struct NumberRows {
  static constexpr std::string_view name = "classes.number_rows";
  Numbering all;
  std::uint32_t classes = 0;

  std::vector<Need> needs(std::size_t batch) const { return all.from_receivers(Numbering::global_numbers, batch); }
  void map(Work& work, std::size_t batch, const Block& answers) const {
    const Array<std::uint32_t> receivers = decode_ids(all.read_own(work, Numbering::receivers_of_keys, batch).front());
    const Array<std::uint32_t> global = in_own_order<std::uint32_t>(receivers, answers);
    for (std::size_t chunk = all.batches[batch].chunks.begin; chunk < all.batches[batch].chunks.end; ++chunk) {
      Array<std::uint32_t> numbers = decode_ids(all.read_own(work, Numbering::local_numbers, chunk).front());
      for (std::uint32_t& number : numbers) number = global[number];
      work.put(all.set(Numbering::row_numbers), chunk, {encode_ids(numbers, classes)}, all.keys.keep);
    }
  }
};

}  // namespace

SpreadClasses SpreadClasses::of(Job& job, const KeyFrame& keys) {
  job.stage("dividing keys");
  const std::size_t receivers = receivers_for(job, keys.frame);
  const Numbering all{keys, batches_of(keys.frame), spread(receivers, job.nodes()), job.new_sets(Numbering::steps)};
  const std::vector<NodeId> senders = nodes_of(all.batches);
  run(job, SendKeys{all}, senders);
  run(job, CountKeys{all}, all.receivers);
  job.release(all.set(Numbering::sent_keys));

  SpreadClasses classes{keys.with(keys.numbers(all.set(Numbering::row_numbers)))};
  classes.sizes = {all.set(Numbering::class_sizes), classes.numbers.frame.schema};
  std::vector<std::uint32_t> firsts;
  for (const NewClasses& found : run(job, RankNewKeys{all}, senders)) {
    const std::size_t batch = firsts.size();
    firsts.push_back(classes.size());
    if (found.count > 0) classes.sizes.add_chunk(found.count, batch, senders[batch]);
    classes.largest = std::max(classes.largest, found.largest);
    classes.singles += found.singles;
  }
  if (classes.size() >= UINT32_MAX) fail("there are more than ", with_commas(UINT32_MAX - 1), " distinct keys");
  job.release(all.set(Numbering::first_sizes));
  run(job, NumberClassKeys{all, std::move(firsts)}, all.receivers);
  run(job, NumberRows{all, static_cast<std::uint32_t>(classes.size())}, senders);
  job.release(all.first_set, Numbering::class_sizes);
  return classes;
}

}  // namespace cleave::core
