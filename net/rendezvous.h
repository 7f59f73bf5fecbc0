#pragma once

#include <optional>

#include "base/file.h"

namespace cleave::core {

/// A file through which nodes with one command line find each other. The first node holds a lock on it for as long as
/// it lives, so a file left by a dead cluster is simply claimed again.
class Rendezvous {
 public:
  explicit Rendezvous(std::string path) : path_(std::move(path)) {}
  /// Removes the file, if this node had claimed it.
  ~Rendezvous();

  /// Whether this node is the first. Throws if the file cannot be written, or holds something else than an address.
  bool claim();
  void publish(const std::string& address) const;
  /// Nothing while no address stands there.
  std::optional<std::string> address() const;

 private:
  std::string path_;
  File claimed_;
};

}  // namespace cleave::core
