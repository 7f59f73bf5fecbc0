#pragma once

#include <cstdint>
#include <string>

namespace cleave::core {

/// Whoever started a job: told how it goes, and asked whether to stop. Called only on the thread that drives the job.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Something that was guessed or skipped.
  virtual void note(const std::string& /*text*/) {}
  virtual void warn(const std::string& /*text*/) {}
  virtual void stage(const std::string& /*name*/) {}
  /// Items of the task that is running.
  virtual void progress(std::uint64_t /*done*/, std::uint64_t /*total*/) {}
  virtual bool interrupted() { return false; }
};

}  // namespace cleave::core
