#include "split/keys/class_exchange.h"

#include "base/integer_table.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/batches.h"

namespace cleave::core {
namespace {

struct SendEntries {
  static constexpr std::string_view name = "classes.send_entries";
  ClassExchange exchange;
  KeyFrame numbers;
  std::optional<FrameInfo> labels;

  void map(Work& work, std::size_t batch, const Block& /*inputs*/) const {
    IntegerTable pairs;
    Array<std::uint32_t> rows;
    for (std::size_t chunk = exchange.batches[batch].chunks.begin; chunk < exchange.batches[batch].chunks.end;
         ++chunk) {
      Array<std::int64_t> keys = decode(work.read(numbers.needs(chunk)).front()).integers;
      if (labels) {
        const Array<std::uint32_t> own = decode_ids(work.read(std::array{labels->need(chunk)}).front());
        for (std::size_t row = 0; row < own.size(); ++row)
          keys[row] |= static_cast<std::int64_t>(std::uint64_t{own[row]} << 32);
      }
      Array<std::uint32_t> ids(keys.size());
      pairs.intern(keys, ids.data());
      rows.resize(pairs.size(), 0);
      for (const std::uint32_t id : ids) ++rows[id];
      if (!labels) work.put(exchange.entry_of_row.set, chunk, {encode_ids(ids, rows.size())}, numbers.keep);
    }
    const auto count = static_cast<std::uint32_t>(exchange.receivers.size());
    Array<std::uint32_t> receivers(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) receivers[i] = static_cast<std::uint32_t>(pairs.keys()[i]) % count;
    const auto entry_at = [&](std::size_t i) {
      const auto key = static_cast<std::uint64_t>(pairs.keys()[i]);
      return ClassExchange::Entry{static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32), rows[i]};
    };
    work.put(exchange.set, batch, deal(receivers, count, entry_at), Keep::while_room);
    if (!labels) work.put(exchange.set + 1, batch, {encode_ids(receivers, count)}, Keep::while_room);
  }
};

}  // namespace

ClassExchange ClassExchange::send(Job& job, const KeyFrame& numbers, const FrameInfo* labels) {
  const std::size_t receivers = receivers_for(job, numbers.frame);
  ClassExchange exchange{batches_of(numbers.frame), spread(receivers, job.nodes()), job.new_sets(3)};
  exchange.entry_of_row = numbers.numbers(exchange.set + 2);
  run(job, SendEntries{exchange, numbers.only(0), labels != nullptr ? std::optional(*labels) : std::nullopt},
      nodes_of(exchange.batches));
  return exchange;
}

Array<std::uint32_t> ClassExchange::receivers_of(const Work& work, std::size_t batch) const {
  return decode_ids(work.read(std::array{Need{work.node(), set + 1, batch, 0, 1}}).front());
}

CLEAVE_SERIALIZE(ClassExchange, batches, receivers, set, entry_of_row)

}  // namespace cleave::core
