#pragma once

#include "io/input/stream.h"

namespace cleave::core {

/// Without its namespace prefix, so that both of OOXML's vocabularies, and any prefixes for them, read alike.
inline std::string_view local_name(const char* name) {
  const char* start = name;
  for (; *name != 0; ++name) {
    if (*name == ':') start = name + 1;
  }
  return {start, name};
}

/// Valid during XmlReader::start().
class XmlAttributes {
 public:
  explicit XmlAttributes(const char** names_and_values) : pairs_(names_and_values) {}

  /// Empty if there is none.
  std::string_view operator[](std::string_view name) const {
    for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
      if (local_name(pair[0]) == name) return pair[1];
    }
    return {};
  }

 private:
  const char** pairs_;
};

/// Is told of the parts of a document in their order. What it throws ends the reading.
class XmlReader {
 public:
  virtual void start(std::string_view element, XmlAttributes attributes) = 0;
  virtual void end(std::string_view /*element*/) {}
  /// UTF-8, in pieces of any size.
  virtual void text(std::string_view /*piece*/) {}

  /// Set it to leave the rest of the document unread.
  bool has_enough = false;

 protected:
  ~XmlReader() = default;
};

/// XML, by Expat. Thread-safe.
class XmlModule {
 public:
  /// Throws, with `name`, if the document is damaged, declares entities, or has parts that are too long or too deep.
  virtual void read(Stream& document, const std::string& name, XmlReader& reader) const = 0;

 protected:
  ~XmlModule() = default;
};

}  // namespace cleave::core
