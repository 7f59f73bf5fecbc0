#pragma once

#include <sys/types.h>

#include <vector>

#include "base/file.h"

namespace cleave::core {

/// Daemons on this machine that last as long as this object. Each watches a pipe from this process, so none outlives
/// it even if it is killed.
class LocalNodes {
 public:
  /// Starts them with these options, and waits until all serve. Throws if one does not.
  LocalNodes(unsigned count, const std::vector<std::string>& options, bool show_logs);
  ~LocalNodes();

  const std::string& address() const { return address_; }
  const std::string& secret() const { return secret_; }

 private:
  struct Child {
    pid_t id = 0;
    File lifeline;
    File output;
  };

  void start(std::vector<std::string> words, bool show_logs);
  static std::string await_ready(Child& child);
  void stop();

  std::string secret_;
  std::string address_;
  std::vector<Child> children_;
};

}  // namespace cleave::core
