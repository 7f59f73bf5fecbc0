#pragma once

// WebDataset's rule: neighbouring files whose names agree up to the first dot of their last step are one sample.
//
// Two samples with one key would so become one if they were neighbours in a part. The second is therefore respelled:
// its names start with "./", which leaves their paths as they were, and a pax comment tells cleave to read them without
// it.

#include <optional>
#include <string>
#include <string_view>

#include "io/formats/webdataset/tar.h"

namespace cleave::core {

/// Its texts point into the member's name.
struct MemberName {
  /// Nothing for a name that the `webdataset` package passes over.
  static std::optional<MemberName> of(std::string_view name);
  /// Also nothing for a member that is no regular file.
  static std::optional<MemberName> of(const TarMember& member);

  /// The key as it was before any respelling.
  std::string_view original_key() const { return key.substr(is_respelled ? 2 : 0); }

  /// As other programs see it.
  std::string_view key;
  std::string_view extension;
  bool is_respelled = false;
};

inline constexpr std::string_view key_column = "key";
/// The extension in small letters. It keeps its dot where it would be empty, or be taken for the key's column.
std::string column_of_extension(std::string_view extension);
std::string_view extension_of_column(std::string_view column);

/// The key of the one sample in `record`, as other programs see it.
std::string key_of_record(std::string_view record);
/// Appends the sample with the other of the two spellings of its key, and returns that key.
std::string append_respelled(std::string_view record, Array<char>& out);
/// Appends a new member to the sample that has the member `beside`. Throws if the column's name cannot be an extension.
void append_to_sample(const MemberName& beside, std::string_view column, std::string_view content, Array<char>& out);

/// Whether a program that unpacks names blindly would put this one outside its folder.
bool leads_outside(std::string_view name);

}  // namespace cleave::core
