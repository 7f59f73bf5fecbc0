#include "iterate/parameters/worker_shard.h"

#include "base/random.h"
#include "iterate/access.h"
#include "mrtask/user/user_code.h"

namespace cleave::core {
namespace {

Buffer keys_at(std::span<const std::int64_t> keys, Places places) {
  Array<std::int64_t> chosen(places.size());
  std::ranges::transform(places, chosen.begin(), [keys](std::uint32_t place) { return keys[place]; });
  return Buffer(std::move(chosen));
}

}  // namespace

WorkerShard::WorkerShard(std::unique_ptr<ErasedLogic> logic, std::size_t number, WorkersOptions options, Share share,
                         Schema outputs)
    : logic_(std::move(logic)),
      state_(logic_->state()),
      options_(std::move(options)),
      share_(std::make_shared<const Share>(std::move(share))),
      outputs_(std::move(outputs)),
      builders_(outputs_) {
  state_.number = number;
  state_.workers = options_.shards;
  state_.output = &builders_;
}

template <class Call>
void WorkerShard::guard(const Call& call) {
  with_error_context(
      [this] {
        if (record_) return cat("record ", *record_);
        return state_.key ? cat("the answer for key ", *state_.key) : cat("worker ", state_.number);
      },
      [&] {
        call();
        keep_routines();
      });
  record_.reset();
  state_.key.reset();
}

void WorkerShard::keep_routines() {
  for (Routine& routine : state_.started) {
    if (!IterateAccess::has_ended(routine)) suspended_.push_back({std::move(routine), record_});
  }
  state_.started.clear();
}

std::uint64_t WorkerShard::epochs_done() const {
  if (share_->rows.size() == 0) return options_.epochs;
  return state_.pulls.empty() ? taken_ / share_->rows.size() : state_.epoch;
}

Block WorkerShard::step(const Block& answers, std::uint64_t epoch) {
  if (!std::exchange(opened_, true)) guard([this] { logic_->open(); });
  if (!asked_.empty()) deliver(answers);

  // These pushes end the last round. Those that the next records make wait for the next request.
  Block requests(servers() * request_sections);
  const Grouping pushes = by_server(state_.pushes);
  for (std::size_t i = 0; i < pushes.present.size(); ++i) {
    requests[pushes.present[i] * request_sections + push_keys] = keys_at(state_.pushes, pushes.rows[i]);
    requests[pushes.present[i] * request_sections + push_values] =
        Buffer::copy_of(logic_->pushed().save(pushes.rows[i]));
  }
  state_.pushes.clear();
  logic_->pushed().resize(0);

  if (has_records()) {
    if (taken_ / share_->rows.size() == epoch) guard([this] { take_records(); });
  } else if (state_.pulls.empty() && !std::exchange(closed_, true)) {
    guard([this] { logic_->close(); });
  }

  const std::size_t count = std::min<std::uint64_t>({state_.pulls.size(), options_.pull_limit, UINT32_MAX});
  asked_ = Array<std::int64_t>(std::span<const std::int64_t>(state_.pulls).first(count));
  state_.pulls.erase(state_.pulls.begin(), state_.pulls.begin() + static_cast<std::ptrdiff_t>(count));
  asked_of_.emplace(by_server(asked_));
  for (std::size_t i = 0; i < asked_of_->present.size(); ++i)
    requests[asked_of_->present[i] * request_sections + pull_keys] = keys_at(asked_, asked_of_->rows[i]);
  return requests;
}

Grouping WorkerShard::by_server(std::span<const std::int64_t> keys) const {
  Array<std::uint32_t> owners(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    owners[i] = options_.ranges ? options_.ranges->range_of(keys[i]) : below(mix(keys[i]), options_.shards);
  return {owners, servers()};
}

void WorkerShard::deliver(const Block& answers) {
  CLEAVE_ASSERT(asked_of_.has_value() && answers.size() == servers());
  logic_->answers().resize(asked_.size());
  for (std::size_t i = 0; i < asked_of_->present.size(); ++i)
    logic_->answers().load(answers[asked_of_->present[i]].view(), asked_of_->rows[i]);
  guard([this] { logic_->deliver(asked_); });
  guard([this] {
    std::erase_if(suspended_, [this](const Suspended& each) {
      record_ = each.record;
      return IterateAccess::has_ended(each.routine);
    });
  });
}

void WorkerShard::take_records() {
  const Range own = share_->rows;
  CLEAVE_ASSERT(has_records() && !share_->chunks.empty());
  const std::uint64_t first = taken_ % own.size();
  state_.epoch = taken_ / own.size();
  for (std::uint64_t row = own.begin + first; row < own.end && row - own.begin - first < options_.batch;
       ++row, ++taken_) {
    if (options_.suspends && state_.pulls.size() >= options_.pull_limit) break;
    if (!rows_ || row - rows_->first_row() >= rows_->size()) {
      const auto& [start, columns] =
          *std::prev(std::ranges::upper_bound(share_->chunks, row, {}, &std::pair<std::uint64_t, Block>::first));
      rows_ = std::shared_ptr<const Rows>(new ChunkRows(share_->schema, columns, start),
                                          [share = share_](const ChunkRows* done) { delete done; });
    }
    record_ = row;
    logic_->on_record({rows_, row - rows_->first_row()});
    keep_routines();
  }
  record_.reset();
  if (taken_ != state_.epoch * own.size() + first) logic_->end_batch();
}

Block WorkerShard::output() { return state_.output_rows == 0 ? Block{} : builders_.finish(state_.output_rows); }

}  // namespace cleave::core
