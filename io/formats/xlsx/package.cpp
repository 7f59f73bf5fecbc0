#include "io/formats/xlsx/package.h"

#include <filesystem>

#include "base/module.h"
#include "base/percent_decoding.h"
#include "base/text.h"
#include "io/input/memory_stream.h"

namespace cleave::core {
namespace {

/// Real sheets shrink to between a fifth and a fiftieth, and deflate can reach a thousandth.
constexpr std::uint64_t most_growth = 200;
constexpr std::uint64_t always_allowed = std::uint64_t{128} << 20;

std::string member_key_of(std::string part) {
  std::ranges::replace(part, '\\', '/');
  return lower(percent_decoded(part.substr(part.starts_with('/') ? 1 : 0)));
}

const XmlModule& xml_module() {
  static const auto* const module = static_cast<const XmlModule*>(load_module("xml"));
  if (module == nullptr) fail("cleave is not installed whole: its module for XML is missing");
  return *module;
}

/// Holds a member to the size that the zip declares, and notices a cancelled job.
class DeclaredStream final : public Stream {
 public:
  DeclaredStream(const Work& work, std::unique_ptr<Stream> source, std::uint64_t size, const std::string& name)
      : work_(work), source_(std::move(source)), left_(size), name_(name) {}

  std::size_t read(std::span<char> into) override {
    work_.throw_if_cancelled();
    const std::size_t count = source_->read(into);
    if (count > left_) fail(printable(name_), " is damaged: it unpacks to more than the zip declares");
    left_ -= count;
    return count;
  }

 private:
  const Work& work_;
  std::unique_ptr<Stream> source_;
  std::uint64_t left_;
  const std::string& name_;
};

struct RelationshipReader final : XmlReader {
  void start(std::string_view element, XmlAttributes attributes) override {
    if (element != "Relationship") return;
    const std::string_view type = attributes["Type"];
    const std::filesystem::path target = (folder / attributes["Target"]).lexically_normal();
    found.push_back(
        {std::string(attributes["Id"]), std::string(type.substr(type.rfind('/') + 1)), target.relative_path()});
  }

  std::filesystem::path folder;
  std::vector<Relationship> found;
};

}  // namespace

Package::Package(const Work& work, const Input& zip) : work_(work), bytes_(work, zip) {
  for (ZipMember& member : ArchiveModule::get().members_of(bytes_)) {
    std::string key = member_key_of(member.name);
    members_.emplace(std::move(key), std::move(member));
  }
}

bool Package::has(const std::string& part) const { return members_.contains(member_key_of(part)); }

std::unique_ptr<Stream> Package::open(const std::string& part) {
  if (!has(part)) fail(printable(name()), " is damaged: it lacks its part ", quote(part));
  const ZipMember& member = members_.at(member_key_of(part));
  const std::uint64_t limit = always_allowed + most_growth * size();
  if (opened_.insert(member.name).second) unpacked_ += std::min(member.size, limit + 1);
  if (unpacked_ > limit) {
    fail(printable(name()), " would unpack to more than ", size_text(limit), ", which is the limit for a workbook of ",
         size_text(size()), "; if it is a real one, save its table as CSV");
  }
  return std::make_unique<DeclaredStream>(work_, ArchiveModule::get().open_member(bytes_, member.name), member.size,
                                          name());
}

void Package::read(const std::string& part, XmlReader& reader) {
  xml_module().read(*open(part), cat(name(), "/", part), reader);
}

void read_xml(std::string_view document, const std::string& name, XmlReader& reader) {
  MemoryStream stream(document);
  xml_module().read(stream, name, reader);
}

std::vector<Relationship> Package::relationships_of(const std::string& part) {
  const std::filesystem::path path = part;
  RelationshipReader reader;
  reader.folder = "/" / path.parent_path();
  const std::string list = path.parent_path() / "_rels" / cat(path.filename().native(), ".rels");
  if (has(list)) read(list, reader);
  return std::move(reader.found);
}

}  // namespace cleave::core
