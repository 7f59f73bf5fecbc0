#include "split/text/text_options.h"

#include "base/text.h"
#include "frame/schema.h"

namespace cleave::core {

void TextOptions::declare_similar(OptionSet& options, std::string help) {
  options.add(Takes::texts, "similar", "COL[=0.8]", std::move(help), [this, &options](const std::string& text) {
    options.named_columns.push_back(similar.emplace_back(SimilarColumn::parse(text)).column);
  });
  // Options are set in the order of their declaration, so the columns are there by now.
  options.add(Takes::text, "shingle", "UNIT=N", "what similar texts share: chars=5, or such as words=3",
              [this](const std::string& text) {
                for (SimilarColumn& each : similar) each.similarity.shingling = Shingling::parse(text);
              });
  options.add(Takes::nothing, "allow-bad-images", "", "compare the images that cannot be decoded by their bytes",
              [this](const std::string& /*value*/) {
                for (SimilarColumn& each : similar) each.similarity.allows_bad_images = true;
              });
  options.needs({"shingle", "allow-bad-images"}, "similar");
}

void TextOptions::declare_overlap(OptionSet& options, std::string help) {
  options.add(Takes::texts, "overlap", "COL[=13]", std::move(help), [this, &options](const std::string& text) {
    options.named_columns.push_back(overlap.emplace_back(OverlapColumn::parse(text)).column);
  });
}

std::vector<std::string> TextOptions::columns() const {
  std::vector<std::string> all;
  for (const SimilarColumn& each : similar) all.push_back(each.column);
  for (const OverlapColumn& each : overlap) all.push_back(each.column);
  return all;
}

void TextOptions::refuse_overlap_of(const std::string& content) const {
  for (const OverlapColumn& each : overlap) {
    if (!match_column(split_at(each.column, ','), content)) continue;
    fail_usage(option("overlap"), " compares words, but ", quote(content), " is binary; if the files hold text, add ",
               option("type", content + "=text"));
  }
}

void declare_normalize(OptionSet& options, bool& field) {
  options.flag("normalize", field, "compare text keys without their case, punctuation and spacing");
}

}  // namespace cleave::core
