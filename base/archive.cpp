#include "base/serialize.h"

namespace cleave::core {

Writer::Writer(std::string& bytes, Message* message) : OutputArchive(this), bytes_(bytes), message_(message) {}

Writer::~Writer() = default;

void Writer::write(const void* data, std::size_t size) { bytes_.append(static_cast<const char*>(data), size); }

Reader::Reader(std::string_view bytes, const Message* message) : InputArchive(this), bytes_(bytes), message_(message) {}

Reader::~Reader() = default;

void Reader::read(void* data, std::size_t size) {
  require(size <= bytes_.size());
  if (size > 0) std::memcpy(data, bytes_.data(), size);
  bytes_.remove_prefix(size);
}

void Reader::require(bool well_formed) {
  if (!well_formed) throw Error(Failure::failed, "a message is malformed");
}

void save(Writer& out, const Buffer& buffer) {
  out(static_cast<std::uint32_t>(out.message().attachments.size()));
  out.message().attachments.push_back(buffer);
}

void load(Reader& in, Buffer& buffer) {
  std::uint32_t index = 0;
  in(index);
  Reader::require(index < in.message().attachments.size());
  buffer = in.message().attachments[index];
}

}  // namespace cleave::core
