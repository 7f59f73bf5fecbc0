#pragma once

#include "io/input/stream.h"

namespace cleave::core {

/// Reads all members or frames. A stream that is cut off or fails its checksum throws an error that names it.
std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> source, Compression compression, const std::string& name);

/// One whole member or frame. Those of one file can be made at the same time, and then be put end to end.
Buffer compress(Compression compression, std::string_view bytes);

struct ZipMember {
  std::string name;
  /// Unpacked, as the zip declares it.
  std::uint64_t size = 0;
};

/// bzip2, xz and zip, by libarchive. Thread-safe. Failures name the input.
class ArchiveModule {
 public:
  static const ArchiveModule& get();

  virtual std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> source, const std::string& name) const = 0;
  virtual Buffer compress(Compression compression, std::string_view bytes) const = 0;

  /// The stream lasts for the call.
  using Visit = std::function<void(const std::string& member, std::unique_ptr<Stream> content)>;
  virtual void for_each_member(const InputBytes& zip, const Visit& visit) const = 0;
  virtual std::vector<ZipMember> members_of(const InputBytes& zip) const = 0;
  /// The first member of this name. The zip must outlive the stream.
  virtual std::unique_ptr<Stream> open_member(const InputBytes& zip, const std::string& name) const = 0;

 protected:
  ~ArchiveModule() = default;
};

}  // namespace cleave::core
