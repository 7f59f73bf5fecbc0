#include "iterate/parameters/server_shard.h"

#include "frame/chunk.h"
#include "iterate/parameters/run_workers.h"
#include "mrtask/user/chunk_rows.h"
#include "mrtask/user/user_code.h"

namespace cleave::core {

ServerShard::ServerShard(std::unique_ptr<ErasedLogic> logic, std::uint64_t expected_keys,
                         const std::shared_ptr<Budget>& budget)
    : logic_(std::move(logic)), held_(budget, 0) {
  keys_.reserve(expected_keys);
  logic_->reserve(expected_keys);
}

Block ServerShard::serve(const Block& requests) {
  Block answers;
  std::optional<std::int64_t>& key = logic_->state().key;
  with_error_context([&] { return key ? cat("the server, at key ", *key) : "the server"; },
                     [&] {
                       for (std::size_t at = 0; at < requests.size(); at += request_sections) {
                         const auto keys = requests[at + push_keys].as<std::int64_t>();
                         logic_->apply(requests[at + push_values].view(), places_of(keys), keys);
                       }
                       for (std::size_t at = 0; at < requests.size(); at += request_sections) {
                         const Array<std::uint32_t> places = places_of(requests[at + pull_keys].as<std::int64_t>());
                         key.reset();
                         answers.push_back(Buffer::copy_of(logic_->answer(places)));
                       }
                     });
  held_.grow_to(keys_.memory() + logic_->parameters().memory());
  return answers;
}

Array<std::uint32_t> ServerShard::places_of(std::span<const std::int64_t> keys) {
  const std::size_t known = keys_.size();
  Array<std::uint32_t> places(keys.size());
  keys_.intern(keys, places.data());
  for (const std::int64_t key : keys_.keys().subspan(known)) {
    logic_->state().key = key;
    logic_->start(key);
  }
  return places;
}

Block ServerShard::model(const Schema& outputs) const {
  ColumnBuilders builders(outputs);
  for (std::uint32_t place = 0; place < keys_.size(); ++place) {
    with_error_context([&] { return cat("the server, at key ", keys_.keys()[place]); },
                       [&] { logic_->write(place, builders); });
  }
  Block columns = builders.finish(keys_.size());
  columns.insert(columns.begin(), encode({.integers = Array<std::int64_t>(keys_.keys())}));
  return columns;
}

}  // namespace cleave::core
