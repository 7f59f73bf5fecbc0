#include "net/name_lookup.h"

#include <thread>

#include "base/mutex.h"
#include "cleave/error.h"

namespace cleave::core {

struct NameLookup::State {
  void finish(std::optional<Address> address) {
    const Lock lock(mutex);
    found = std::move(address);
    is_done = true;
    if (on_done) on_done();
  }

  Mutex mutex;
  bool is_done GUARDED_BY(mutex) = false;
  std::optional<Address> found GUARDED_BY(mutex);
  std::function<void()> on_done GUARDED_BY(mutex);
};

NameLookup::NameLookup(Address address, std::function<void()> on_done) : state_(std::make_shared<State>()) {
  if (address.is_number()) {
    state_->finish(std::move(address));
    return;
  }
  const Lock lock(state_->mutex);
  state_->on_done = std::move(on_done);
  std::thread([state = state_, address = std::move(address)] {
    try {
      state->finish(address.resolved());
    } catch (const Error&) {
      state->finish(std::nullopt);
    }
  }).detach();
}

NameLookup::~NameLookup() {
  const Lock lock(state_->mutex);
  state_->on_done = nullptr;
}

bool NameLookup::is_done() const {
  const Lock lock(state_->mutex);
  return state_->is_done;
}

std::optional<Address> NameLookup::found() const {
  const Lock lock(state_->mutex);
  return state_->found;
}

}  // namespace cleave::core
