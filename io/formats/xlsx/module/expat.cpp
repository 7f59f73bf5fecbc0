#include <expat.h>

#include "base/text.h"
#include "io/formats/xlsx/xml.h"

namespace cleave::core {
namespace {

constexpr int deepest_element = 100;
/// Expat holds a whole tag or comment in memory. Excel's longest cell has 32,767 characters.
constexpr std::uint64_t longest_without_element = std::uint64_t{16} << 20;

class Parser {
 public:
  Parser(const std::string& name, XmlReader& reader) : name_(name), reader_(reader) {
    if (!expat_) throw std::bad_alloc();
    XML_SetUserData(expat_.get(), this);
    XML_SetElementHandler(expat_.get(), &on_start, &on_end);
    XML_SetCharacterDataHandler(expat_.get(), &on_text);
    XML_SetStartDoctypeDeclHandler(expat_.get(), &on_document_type);
  }

  void read(Stream& document) {
    constexpr int stride = 128 << 10;
    for (bool is_last = false; !is_last && !reader_.has_enough;) {
      auto* room = static_cast<char*>(XML_GetBuffer(expat_.get(), stride));
      if (room == nullptr) throw std::bad_alloc();
      const std::size_t count = document.fill({room, stride});
      is_last = count < stride;
      since_element_ += count;
      const XML_Status status = XML_ParseBuffer(expat_.get(), static_cast<int>(count), is_last ? 1 : 0);
      if (failure_) std::rethrow_exception(failure_);
      if (status != XML_STATUS_OK && !reader_.has_enough) {
        fail(printable(name_), " is damaged or cut off: ", XML_ErrorString(XML_GetErrorCode(expat_.get())), " at byte ",
             XML_GetCurrentByteIndex(expat_.get()));
      }
      if (since_element_ > longest_without_element)
        fail(printable(name_), " has a text or a tag of more than ", size_text(longest_without_element));
    }
  }

 private:
  /// No exception may pass through Expat, and it may report a little more after it was stopped.
  static void guarded(void* context, const auto& step) noexcept {
    auto& self = *static_cast<Parser*>(context);
    if (self.failure_ || self.reader_.has_enough) return;
    try {
      step(self);
    } catch (...) {
      self.failure_ = std::current_exception();
      XML_StopParser(self.expat_.get(), XML_FALSE);
    }
  }

  static void on_start(void* context, const char* element, const char** attributes) {
    guarded(context, [&](Parser& self) {
      self.since_element_ = 0;
      if (++self.depth_ > deepest_element)
        fail(printable(self.name_), " has elements more than ", deepest_element, " levels deep");
      self.reader_.start(local_name(element), XmlAttributes(attributes));
    });
  }

  static void on_end(void* context, const char* element) {
    guarded(context, [&](Parser& self) {
      --self.depth_;
      self.reader_.end(local_name(element));
    });
  }

  static void on_text(void* context, const char* text, int size) {
    guarded(context, [&](Parser& self) { self.reader_.text({text, static_cast<std::size_t>(size)}); });
  }

  static void on_document_type(void* context, const char* /*name*/, const char* /*system_id*/,
                               const char* /*public_id*/, int /*has_subset*/) {
    guarded(context, [](const Parser& self) {
      fail(printable(self.name_), " has a DOCTYPE, which no workbook has, and whose entities could expand without end");
    });
  }

  const std::string& name_;
  XmlReader& reader_;
  int depth_ = 0;
  std::uint64_t since_element_ = 0;
  std::exception_ptr failure_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> expat_{XML_ParserCreate(nullptr), XML_ParserFree};
};

class Module final : public XmlModule {
 public:
  void read(Stream& document, const std::string& name, XmlReader& reader) const override {
    Parser(name, reader).read(document);
  }
};

}  // namespace

extern "C" const void* cleave_module() {
  static const Module module;
  return static_cast<const XmlModule*>(&module);
}

}  // namespace cleave::core
