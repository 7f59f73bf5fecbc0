#pragma once

#include <map>
#include <set>

#include "io/compress/compression.h"
#include "io/formats/xlsx/xml.h"

namespace cleave::core {

/// A link from one part of a package to another.
struct Relationship {
  std::string id;
  /// The last step of its type, such as "worksheet". The rest differs between OOXML's two vocabularies.
  std::string kind;
  std::string part;
};

/// An Office file: a zip of XML documents, called parts. Failures name the file. Belongs to one thread.
class Package {
 public:
  Package(const Work& work, const Input& zip);

  const std::string& name() const { return bytes_.input().name; }
  std::uint64_t size() const { return bytes_.size(); }
  bool has(const std::string& part) const;
  /// Throws if the part is missing, or unpacks to far more than a workbook of this size could hold. The package must
  /// outlive the stream.
  std::unique_ptr<Stream> open(const std::string& part);
  void read(const std::string& part, XmlReader& reader);
  /// Those of the whole package if `part` is empty.
  std::vector<Relationship> relationships_of(const std::string& part);

 private:
  const Work& work_;
  InputBytes bytes_;
  /// By their names in small letters, since the names of parts ignore case.
  std::map<std::string, ZipMember> members_;
  /// The parts that have been opened, and their declared bytes.
  std::set<std::string> opened_;
  std::uint64_t unpacked_ = 0;
};

/// Reads a document that is in memory. Thread-safe.
void read_xml(std::string_view document, const std::string& name, XmlReader& reader);

}  // namespace cleave::core
