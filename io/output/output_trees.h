#pragma once

#include <map>
#include <set>

#include "io/file_system.h"

namespace cleave::core {

struct OutputTarget;

/// Ends the name of each tree in a staging folder, so that no other folder there is taken for one.
inline constexpr std::string_view staged_tree_ending = ".tree";

/// What an OutputFolder does about parts that are trees. A tree is replaced whole or not at all, since a file that
/// stayed behind in it could now belong to another part. Names are relative to the folder, and end in a slash.
class OutputTrees {
 public:
  explicit OutputTrees(const OutputTarget& target) : target_(target) {}

  /// Whether a tree has this size and checksum. It is read only once, unless its stamps change.
  bool is_as_listed(const std::string& tree, std::uint64_t bytes, const std::string& checksum) const;
  /// Throws if an input lies in the tree.
  void refuse_inputs_in(const std::string& tree) const;
  /// Throws unless the tree may be written. `is_old_part` tells what the old result lists and is unchanged.
  void check(const std::string& tree, const std::function<bool(const std::string&)>& is_old_part) const;

  /// Moves a tree into the staging folder in one step. Returns false if it is not there.
  bool set_aside(const std::string& tree, const std::string& staging);
  /// Removes those trees, and puts their litter back.
  void remove_those_aside();

 private:
  std::string path_of(const std::string& tree) const;
  std::string shown(const std::string& file) const;
  const std::vector<std::string>& real_inputs() const;
  void refuse_place(const std::string& tree) const;
  [[noreturn]] void fail_in_the_way(const std::string& tree) const;

  const OutputTarget& target_;
  mutable std::vector<std::string> real_inputs_;
  /// For each tree that was read: its stamps' checksum then, and what was measured.
  mutable std::map<std::string, std::pair<Written, Written>> measured_;
  std::vector<Destination> aside_;
};

}  // namespace cleave::core
