#include "io/formats/xlsx/workbook.h"

#include "base/text.h"

namespace cleave::core {
namespace {

bool is_true(std::string_view value) { return value == "1" || value == "true"; }

class WorkbookReader final : public XmlReader {
 public:
  WorkbookReader(Workbook& book, std::span<const Relationship> links) : book_(book) {
    for (const Relationship& link : links) links_[link.id] = &link;
  }

  void start(std::string_view element, XmlAttributes attributes) override {
    if (!std::exchange(has_root_, true)) has_enough = element != "workbook";
    if (element == "workbookPr") book_.counts_from_1904 |= is_true(attributes["date1904"]);
    if (element == "calcPr") book_.awaits_computing = is_true(attributes["fullCalcOnLoad"]);
    if (element != "sheet") return;
    const auto link = links_.find(attributes["id"]);
    // A part is one sheet, so that it is not unpacked again and again.
    if (link == links_.end() || link->second->kind != "worksheet" || !parts_.insert(lower(link->second->part)).second)
      return;
    Array<char> name;
    append_unescaped_cell(attributes["name"], name);
    const std::string_view state = attributes["state"];
    book_.sheets.push_back(
        {std::string(view_of(name)), link->second->part, state == "hidden" || state == "veryHidden"});
  }

 private:
  Workbook& book_;
  std::map<std::string_view, const Relationship*> links_;
  std::set<std::string> parts_;
  bool has_root_ = false;
};

/// Named styles and conditional formats have elements of the same names, in other lists.
class StyleReader final : public XmlReader {
 public:
  void start(std::string_view element, XmlAttributes attributes) override {
    if (element == "numFmts" || element == "cellXfs") list_ = element;
    const auto id = [&] { return parse_count(attributes["numFmtId"]).value_or(0); };
    if (list_ == "numFmts" && element == "numFmt") own_formats_[id()] = NumberFormat::of_code(attributes["formatCode"]);
    if (list_ == "cellXfs" && element == "xf") ids_.push_back(id());
  }
  void end(std::string_view element) override {
    if (element == list_) list_.clear();
  }

  std::vector<NumberFormat> formats() const {
    std::vector<NumberFormat> all;
    all.reserve(ids_.size());
    for (const std::uint64_t id : ids_)
      all.push_back(own_formats_.contains(id) ? own_formats_.at(id) : NumberFormat::built_in(id));
    return all;
  }

 private:
  std::string list_;
  std::map<std::uint64_t, NumberFormat> own_formats_;
  std::vector<std::uint64_t> ids_;
};

struct StringReader final : XmlReader {
  void start(std::string_view element, XmlAttributes /*attributes*/) override { rich.start(element); }
  void text(std::string_view piece) override { rich.text(piece); }
  void end(std::string_view element) override {
    rich.end(element, bytes);
    if (element == "si") ends.push_back(bytes.size());
  }

  RichText rich;
  Array<char> bytes;
  Array<std::uint64_t> ends;
};

}  // namespace

std::optional<Workbook> Workbook::read(Package& package, const std::shared_ptr<Budget>& budget) {
  const auto refuse = [&](const char* what) {
    fail(printable(package.name()), " is ", what, "; save it as .xlsx or as CSV");
  };
  if (package.has("mimetype") && package.has("content.xml")) refuse("an OpenDocument file, such as .ods");
  const std::vector<Relationship> tops = package.relationships_of("");
  const auto top = std::ranges::find(tops, "officeDocument", &Relationship::kind);
  if (top == tops.end()) return std::nullopt;
  if (top->part.ends_with(".bin")) refuse("a binary Excel workbook (.xlsb)");

  Workbook book;
  const std::vector<Relationship> links = package.relationships_of(top->part);
  WorkbookReader reader(book, links);
  package.read(top->part, reader);
  if (reader.has_enough) return std::nullopt;
  if (const auto styles = std::ranges::find(links, "styles", &Relationship::kind); styles != links.end()) {
    StyleReader own;
    package.read(styles->part, own);
    book.formats = own.formats();
  }
  // Some writers link to shared strings that they never wrote, since no cell has one.
  const auto strings = std::ranges::find(links, "sharedStrings", &Relationship::kind);
  if (strings != links.end() && package.has(strings->part)) {
    StringReader own;
    package.read(strings->part, own);
    book.strings = Buffer(std::move(own.bytes));
    book.strings.charge(budget);
    book.string_ends = std::move(own.ends);
  }
  return book;
}

std::string_view Workbook::shared_string(std::size_t index) const {
  const std::uint64_t begin = index == 0 ? 0 : string_ends[index - 1];
  return strings.view().substr(begin, string_ends[index] - begin);
}

void RichText::start(std::string_view element) {
  if (element == "rPh") is_phonetic_ = true;
  is_in_run_ = element == "t" && !is_phonetic_;
}

void RichText::text(std::string_view piece) {
  if (is_in_run_) run_.append(piece);
}

void RichText::end(std::string_view element, Array<char>& out) {
  if (element == "rPh") is_phonetic_ = false;
  if (std::exchange(is_in_run_, false)) append_unescaped_cell(view_of(run_), out);
  run_.clear();
}

}  // namespace cleave::core
