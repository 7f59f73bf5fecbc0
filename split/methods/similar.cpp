// Rows that a chain of similar texts or images joins stay together.

#include "split/audit/audit.h"
#include "split/keys/map_chunks.h"
#include "split/methods/groups.h"
#include "split/methods/linked.h"
#include "split/text/equal_rows.h"
#include "split/text/text_keys.h"
#include "split/text/text_options.h"

namespace cleave::core {
namespace {

class SimilarMethod final : public GroupingMethod {
 public:
  std::string_view name() const override { return "similar"; }
  void declare(OptionSet& options, SplitSpec& spec) override {
    text_.declare_similar(options, "rows that a chain of similar texts or images joins stay together");
    options.finally([this, &spec] { spec.reads_unicode |= !text_.empty(); });
  }
  std::vector<std::string_view> chosen_by() const override { return {name(), "shingle"}; }
  std::vector<std::string_view> combines_with() const override { return {"stratify", "group", "linked"}; }
  void add_keys(std::span<const std::string> table, std::vector<KeyColumn>& keys) const override {
    add_similar_keys(table, text_.similar, keys);
  }

  Classes groups(Job& job, const Keys& keys, const SplitSpec& spec) const override {
    std::vector<KeyFrame> columns{first_rows(job, keys)};
    for (const auto& method : spec.methods) {
      const auto* other = dynamic_cast<const GroupingMethod*>(method.get());
      if (other != nullptr && other != this)
        columns.push_back(columns[0].with(other->groups(job, keys, spec).numbers(job)));
    }
    return columns.size() == 1 ? Classes::of(job, columns.front()) : link_rows(job, side_by_side(job, columns), false);
  }

  void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const override {
    for (const SimilarColumn& each : text_.similar) {
      if (!in_parts(name(), {each.column}).empty() && std::ranges::count(checks.text.similar, each) == 0)
        checks.text.similar.push_back(each);
    }
  }

 private:
  /// For each row, the first of those that its text joins it with.
  KeyFrame first_rows(Job& job, const Keys& keys) const {
    const std::uint32_t rows = checked_row_count(keys.frame.layout);
    return column_of_numbers(job, {keys.frame, {}, keys.keep}, unite_similar_rows(job, keys, text_.similar), rows);
  }

  TextOptions text_;
};

}  // namespace

std::unique_ptr<SplitMethod> similar_method() { return std::make_unique<SimilarMethod>(); }

}  // namespace cleave::core
