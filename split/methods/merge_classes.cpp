// Each row sends its key with its class. A receiver tells the driver only which classes met in a key.

#include "split/methods/merge_classes.h"

#include "base/union_find.h"
#include "frame/chunk.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/keys/batches.h"
#include "split/keys/hashed_keys.h"
#include "split/keys/row_hashes.h"

namespace cleave::core {
namespace {

/// Two classes that share a key, by their labels: the runs' own numbers, one run after another.
using ClassLink = std::array<std::uint32_t, 2>;

/// Keeps the links within a small multiple of the labels, by dropping those that others imply.
void add_links(Block& links, const Block& more, std::uint32_t labels) {
  links.insert(links.end(), more.begin(), more.end());
  if (bytes_of(links) <= 2 * sizeof(ClassLink) * labels) return;
  UnionFind sets(labels);
  Array<ClassLink> needed;
  for (const Buffer& some : std::exchange(links, {})) {
    for (const ClassLink& link : some.as<ClassLink>()) {
      if (sets.find(link[0]) == sets.find(link[1])) continue;
      sets.unite(link[0], link[1]);
      needed.push_back(link);
    }
  }
  links.emplace_back(std::move(needed));
}

struct SendLinkingKeys {
  static constexpr std::string_view name = "link.send_keys";
  KeyFrame column;
  FrameInfo run_ids;
  std::vector<Run> batches;
  /// For each chunk: the label of its run's class 0.
  std::vector<std::uint32_t> first_labels;
  std::uint32_t labels = 0;
  std::uint32_t receivers = 0;
  SetId set = 0;

  Block map(Work& work, std::size_t batch, const Block& /*inputs*/) const {
    const Range chunks = batches[batch].chunks;
    Array<HashedKey> keys(run_ids.layout.starts[chunks.end] - run_ids.layout.starts[chunks.begin]);
    Array<std::uint32_t> targets(keys.size());
    Array<ClassLink> links;
    // A heavy key is mostly found among the recent ones, and so does not flood its receiver.
    std::array<std::uint32_t, 256> recent{};
    std::uint32_t sent = 0;
    for (std::size_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
      const Buffer values = work.read(column.needs(chunk)).front();
      const Array<std::uint32_t> ids = decode_ids(work.read(std::array{run_ids.need(chunk)}).front());
      RowHashes hashes(ids.size());
      hashes.add(values, false);
      for (std::size_t row = 0; row < ids.size(); ++row) {
        if (hashes.is_lone_null(row)) continue;
        const HashedKey key = hashes.key(row, first_labels[chunk] + ids[row]);
        std::uint32_t& earlier = recent[key.low % recent.size()];
        if (sent > 0 && keys[earlier].has_key_of(key)) {
          if (keys[earlier].value != key.value) links.push_back({keys[earlier].value, key.value});
          continue;
        }
        keys[earlier = sent] = key;
        targets[sent++] = hashes.receiver(row, receivers);
      }
    }
    work.put(set, batch, deal({targets.data(), sent}, receivers, [&](std::size_t i) { return keys[i]; }),
             Keep::while_room);
    return {Buffer(std::move(links))};
  }
  void reduce(Block& left, const Block& right) const { add_links(left, right, labels); }
};

struct FindLinks {
  static constexpr std::string_view name = "link.find_links";
  Exchange keys;
  std::uint32_t labels = 0;

  std::vector<Need> needs(std::size_t receiver) const { return keys.needs(receiver); }
  Block map(Work& /*work*/, std::size_t /*receiver*/, const Block& sections) const {
    Array<ClassLink> links(bytes_of(sections) / sizeof(HashedKey));
    HashedKeyTable table(links.size());
    std::size_t count = 0;
    for (const Buffer& section : sections) {
      const std::span<const HashedKey> own = section.as<HashedKey>();
      const Array<std::uint32_t> ids = table.number(own);
      for (std::size_t i = 0; i < own.size(); ++i) {
        links[count] = {table.firsts()[ids[i]].value, own[i].value};
        count += links[count][0] != links[count][1] ? 1 : 0;
      }
    }
    return {Buffer::copy_of(std::span(links).first(count))};
  }
  void reduce(Block& left, const Block& right) const { add_links(left, right, labels); }
};

void renumber_merged(RowClasses& classes, UnionFind sets) {
  Array<std::uint32_t> numbers = std::move(sets).firsts();
  Array<std::uint64_t> sizes;
  for (std::uint32_t own = 0; own < numbers.size(); ++own) {
    const bool is_first = numbers[own] == own;
    if (is_first) sizes.push_back(0);
    numbers[own] = is_first ? sizes.size() - 1 : numbers[numbers[own]];
    sizes[numbers[own]] += classes.sizes[own];
  }
  classes.sizes = std::move(sizes);
  for (RowClasses::RunClasses& run : classes.run_classes) {
    for (std::uint32_t& id : run.ids) id = numbers[id];
  }
}

}  // namespace

void merge_linked_classes(Job& job, const KeyFrame& columns, RowClasses& classes) {
  job.stage("linking");
  Array<std::uint32_t> class_of_label;
  std::vector<std::uint32_t> first_labels;
  for (std::size_t run = 0; run < classes.runs.size(); ++run) {
    first_labels.resize(classes.runs[run].chunks.end, class_of_label.size());
    class_of_label.append(classes.run_classes[run].ids);
  }
  const auto labels = static_cast<std::uint32_t>(class_of_label.size());
  const std::vector<Run> batches = batches_of(columns.frame);
  const auto receivers = receivers_for(job, columns.frame);

  UnionFind sets(classes.size());
  const auto unite = [&](const Block& links) {
    for (const Buffer& some : links) {
      for (const ClassLink& link : some.as<ClassLink>()) sets.unite(class_of_label[link[0]], class_of_label[link[1]]);
    }
  };
  for (std::size_t column = 0; column < columns.columns.size(); ++column) {
    const Exchange keys{job.new_set(), nodes_of(batches)};
    const SendLinkingKeys send{
        columns.only(column), classes.run_ids, batches, first_labels, labels, receivers, keys.set};
    unite(run(job, send, keys.senders));
    unite(run(job, FindLinks{keys, labels}, spread(receivers, job.nodes())));
    job.release(keys.set);
  }
  renumber_merged(classes, std::move(sets));
}

}  // namespace cleave::core
