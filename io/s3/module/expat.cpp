#include <expat.h>

#include <algorithm>
#include <memory>

#include "io/s3/xml.h"

namespace cleave::core {
namespace {

constexpr std::size_t deepest_nesting = 16;

struct TreeBuilder {
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser{XML_ParserCreate(nullptr), XML_ParserFree};
  /// The elements that have not ended, below one that receives the root.
  std::vector<XmlElement> open{XmlElement{}};

  static TreeBuilder& of(void* builder) { return *static_cast<TreeBuilder*>(builder); }
  void refuse() const { XML_StopParser(parser.get(), XML_FALSE); }

  static void start(void* builder, const char* name, const char** /*attributes*/) {
    of(builder).open.push_back({.name = name});
    if (of(builder).open.size() > deepest_nesting) of(builder).refuse();
  }
  static void end(void* builder, const char* /*name*/) {
    std::vector<XmlElement>& open = of(builder).open;
    open[open.size() - 2].children.push_back(std::move(open.back()));
    open.pop_back();
  }
  static void add_text(void* builder, const char* text, int size) { of(builder).open.back().text.append(text, size); }
  static void start_type(void* builder, const char* /*name*/, const char* /*system*/, const char* /*id*/,
                         int /*subset*/) {
    of(builder).refuse();
  }
};

std::optional<XmlElement> parse(std::string_view document) {
  // A store that is slow to complete an upload sends blanks first, where XML allows none.
  document.remove_prefix(std::min(document.find_first_not_of(" \t\r\n"), document.size()));
  TreeBuilder builder;
  XML_Parser parser = builder.parser.get();
  if (parser == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser, &builder);
  XML_SetElementHandler(parser, TreeBuilder::start, TreeBuilder::end);
  XML_SetCharacterDataHandler(parser, TreeBuilder::add_text);
  XML_SetStartDoctypeDeclHandler(parser, TreeBuilder::start_type);
  if (XML_Parse(parser, document.data(), static_cast<int>(document.size()), XML_TRUE) != XML_STATUS_OK)
    return std::nullopt;
  return std::move(builder.open.front().children.front());
}

}  // namespace

extern "C" const void* cleave_module() {
  static const S3XmlModule module{parse};
  return &module;
}

}  // namespace cleave::core
