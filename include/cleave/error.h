#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace cleave {

/// Why a call failed.
enum class Failure : std::uint8_t {
  failed,     ///< The data, a file or a task was at fault.
  usage,      ///< The request was wrong, whatever the data holds.
  cancelled,  ///< The job was cancelled or interrupted.
  node_lost,  ///< A node stopped answering.
};

/// What every cleave call throws. The message is the one that the command prints.
/// A call that throws leaves no new frame and no new file.
class Error : public std::runtime_error {
 public:
  Error(Failure failure, const std::string& message) : std::runtime_error(message), failure_(failure) {}

  Failure failure() const noexcept { return failure_; }

 private:
  Failure failure_;
};

}  // namespace cleave
