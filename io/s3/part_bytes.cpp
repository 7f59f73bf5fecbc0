#include "io/s3/part_bytes.h"

#include "base/machine.h"
#include "mrtask/runtime/background.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t first_part_size = 8 * mebibyte;
constexpr std::uint64_t largest_part_size = 5120 * mebibyte;
/// Some stores want all parts of one size, which this gives to files of up to 15.6 GiB.
constexpr std::size_t parts_of_first_size = 2000;
constexpr std::size_t parts_between_doublings = 200;

/// What all uploads of a process share.
struct Traffic {
  static Traffic& get() {
    static auto& traffic = *new Traffic;
    return traffic;
  }

  /// More cores write faster, and so need more connections.
  const std::uint64_t most_in_flight = std::clamp<std::uint64_t>(2 * available_cores(), 6, 32) * first_part_size;
  /// With room for six parts that are being filled.
  const std::uint64_t most_in_memory = most_in_flight + 6 * first_part_size;
  std::atomic<std::uint64_t> in_memory = 0;
  Mutex mutex;
  ConditionVariable part_left;
  std::uint64_t in_flight GUARDED_BY(mutex) = 0;
};

}  // namespace

std::uint64_t upload_part_size(std::size_t number) {
  if (number < parts_of_first_size) return first_part_size;
  const std::size_t doublings = (number - parts_of_first_size) / parts_between_doublings + 1;
  return std::min(first_part_size << std::min<std::size_t>(doublings, 10), largest_part_size);
}

PartBytes::~PartBytes() {
  Traffic& traffic = Traffic::get();
  for (const Chunk& chunk : std::exchange(chunks_, {})) {
    traffic.in_memory -= chunk.bytes.size();
    if (chunk.bytes.empty()) spill_->drop(chunk.spill_offset, chunk.size);
  }
  const Lock lock(traffic.mutex);
  traffic.in_flight -= weight_in_flight_;
  traffic.part_left.notify_all();
}

void PartBytes::append(std::string_view bytes) {
  if (bytes.empty()) return;
  Traffic& traffic = Traffic::get();
  Chunk chunk{.begin = size_, .size = bytes.size()};
  const Work* work = WorkScope::current();
  if (work != nullptr && traffic.in_memory + bytes.size() > traffic.most_in_memory) {
    spill_ = work->spill();
    chunk.spill_offset = spill_->append(bytes);
  } else {
    chunk.bytes.append(bytes);
    traffic.in_memory += bytes.size();
  }
  chunks_.push_back(std::move(chunk));
  size_ += bytes.size();
}

void PartBytes::read(std::uint64_t offset, std::span<char> into) const {
  CLEAVE_ASSERT(offset + into.size() <= size_);
  while (!into.empty()) {
    const Chunk& chunk = *std::prev(std::ranges::upper_bound(chunks_, offset, {}, &Chunk::begin));
    const std::uint64_t within = offset - chunk.begin;
    const std::span<char> some = into.first(std::min<std::uint64_t>(into.size(), chunk.size - within));
    if (chunk.bytes.empty()) {
      spill_->read(chunk.spill_offset + within, some);
    } else {
      view_of(chunk.bytes).copy(some.data(), some.size(), within);
    }
    offset += some.size();
    into = into.subspan(some.size());
  }
}

void PartBytes::wait_for_turn() {
  // This bounds the count of small requests, and lets several of the largest parts go at once.
  const std::uint64_t weight = std::clamp(size_, 2 * mebibyte, first_part_size);
  Traffic& traffic = Traffic::get();
  const Lock lock(traffic.mutex);
  while (traffic.in_flight + weight > traffic.most_in_flight) {
    throw_if_abandoned();
    traffic.part_left.wait_for(traffic.mutex, abandon_interval);
  }
  traffic.in_flight += weight_in_flight_ = weight;
}

}  // namespace cleave::core
