#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::core {

/// An element of a store's answer, without its attributes.
struct XmlElement {
  /// The root. Nothing if the text is not well-formed, has a document type, or is nested deeper than any answer.
  static std::optional<XmlElement> parse(std::string_view document);

  /// The text of the first child with this name. Empty if there is none.
  std::string text_of(std::string_view child) const;

  std::string name{};
  std::string text{};
  std::vector<XmlElement> children{};
};

/// What the module's `cleave_module` gives.
struct S3XmlModule {
  std::optional<XmlElement> (*parse)(std::string_view document);
};

}  // namespace cleave::core
