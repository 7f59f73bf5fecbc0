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

/// Passes on progress, and drops notes and warnings.
class ProgressOnly final : public Observer {
 public:
  explicit ProgressOnly(Observer& observer) : observer_(observer) {}
  void stage(const std::string& name) override { observer_.stage(name); }
  void progress(std::uint64_t done, std::uint64_t total) override { observer_.progress(done, total); }
  bool interrupted() override { return observer_.interrupted(); }

 private:
  Observer& observer_;
};

}  // namespace cleave::core
