#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "net/address.h"

namespace cleave::core {

/// Resolves an address on a thread of its own, since a name server may take many seconds. Nothing waits for that
/// thread, not even the destructor.
class NameLookup {
 public:
  /// `on_done` is called on that thread, unless this is destroyed first. A number needs no thread, and is done at once.
  NameLookup(Address address, std::function<void()> on_done);
  ~NameLookup();
  NameLookup(const NameLookup&) = delete;
  NameLookup& operator=(const NameLookup&) = delete;

  bool is_done() const;
  /// Nothing until it is done, or if the name is unknown.
  std::optional<Address> found() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace cleave::core
