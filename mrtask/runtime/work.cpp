#include "mrtask/runtime/work.h"

#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t bytes_in_flight = std::uint64_t{16} << 20;
constexpr std::uint64_t few_bytes_limit = std::uint64_t{48} << 20;

/// False if the block does not fit even when all others have been evicted.
bool find_room(const Block& block, const std::shared_ptr<Budget>& budget) try {
  for (const Buffer& section : block) section.charge(budget);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

Work::Work(NodeResources& node) : node_(node), spill_(std::make_shared<Spill>(node.temp_dir)) {}

Work::~Work() {
  states_.clear();
  for (const auto& [set, bytes] : sets_) node_.store.erase(set);
  heap_trim();
}

void Work::put(SetId set, std::uint64_t number, Block block, Keep keep) {
  const std::uint64_t bytes = bytes_of(block);
  // The budget does not count the threads' working buffers, so a small budget must leave room for them.
  const std::uint64_t in_flight = (4 + threads()) * bytes_in_flight;
  bool spilled = keep != Keep::in_memory && budget()->used() + bytes + in_flight > budget()->limit() / 2;
  {
    const Lock lock(mutex_);
    std::uint64_t& held = sets_[set];
    if (keep == Keep::while_few) {
      spilled = spilled || few_bytes_ + bytes > few_bytes_limit;
      held += spilled ? 0 : bytes;
      few_bytes_ += spilled ? 0 : bytes;
    }
  }
  spilled = spilled || !find_room(block, budget());
  node_.store.put(set, number, std::move(block), spilled ? spill_ : nullptr);
}

Block Work::read(std::span<const Need> needs) const {
  Block sections;
  for (const Need& need : needs) {
    if (!node_.store.read(need, sections)) fail("a chunk is not on the node that should hold it");
  }
  return sections;
}

void Work::release(SetId set) {
  hand_over(set);
  node_.store.erase(set);
  Lock lock(state_mutex_);
  const auto state = states_.extract(set);
  lock.unlock();  // The state is destroyed without the lock.
}

void Work::hand_over(SetId set) {
  const Lock lock(mutex_);
  const auto entry = sets_.extract(set);
  if (!entry) return;
  CLEAVE_ASSERT(entry.mapped() <= few_bytes_);
  few_bytes_ -= entry.mapped();
}

void Work::throw_if_cancelled() const {
  if (cancelled_) throw Error(Failure::cancelled, "the job was cancelled");
}

std::shared_ptr<void> Work::find_state(std::uint64_t key, const std::function<std::shared_ptr<void>()>& make) const {
  const Lock lock(state_mutex_);
  std::shared_ptr<void>& state = states_[key];
  if (!state) state = make();
  return state;
}

}  // namespace cleave::core
