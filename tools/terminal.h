#pragma once

#include <chrono>
#include <exception>
#include <set>
#include <string_view>

#include "mrtask/runtime/observer.h"

namespace cleave::tools {

/// Shows one command's notes and progress on standard error.
class Terminal final : public core::Observer {
 public:
  Terminal(bool quiet, bool verbose) : quiet_(quiet), verbose_(verbose) {}
  ~Terminal() override { clear_bar(); }

  void note(const std::string& text) override;
  void warn(const std::string& text) override;
  void stage(const std::string& name) override;
  void progress(std::uint64_t done, std::uint64_t total) override;
  bool interrupted() override;

  double seconds() const;
  void clear_bar();

 private:
  void say(std::string_view kind, std::string_view colour, const std::string& text);

  bool quiet_;
  bool verbose_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string stage_;
  bool bar_shown_ = false;
  /// A job that starts again does not repeat itself.
  std::set<std::string> said_;
};

/// Whether a descriptor is a terminal that wants colour.
bool has_colour(int descriptor);
std::string painted(std::string_view text, std::string_view colour, int descriptor);

/// Writes to standard output. Throws if that fails.
void print(std::string_view text);
/// Shows a failure, and returns its exit status.
int report(std::string_view program, const std::exception_ptr& failure);

}  // namespace cleave::tools
