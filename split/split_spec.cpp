#include "split/split_spec.h"

#include "base/text.h"
#include "split/balance/balance_options.h"
#include "split/methods/split_method.h"
#include "split/text/text_options.h"

namespace cleave::core {
namespace {

/// The option that chose the method, or nothing.
std::string_view chooser_of(const SplitMethod& method, const OptionSet& options) {
  for (const std::string_view name : method.chosen_by()) {
    if (options.is_given(name)) return name;
  }
  return {};
}

void check_combination(const SplitMethod& earlier, const SplitMethod& later, const OptionSet& options) {
  if (std::ranges::count(later.combines_with(), earlier.name()) > 0) return;
  const std::string_view second = chooser_of(later, options);
  const std::string mention = options.find(second)->takes == Takes::nothing ? flag(second) : option(second);
  options.refuse({chooser_of(earlier, options)}, cat("and ", mention, " do not combine: ", earlier.why_alone()));
}

}  // namespace

void SplitSpec::declare(OptionSet& options, std::vector<GivenOption>& record) {
  options.section("Sizes", &record);
  declare_sizes(options);
  declare_methods(options, record);

  options.section("With any method", &record);
  declare_normalize(options, normalize);
  options.rule([&options] {
    const auto is_given = [&](const char* name) { return options.is_given(name); };
    if (std::ranges::any_of(std::array{"group", "linked", "hash", "on", "similar"}, is_given)) return;
    options.refuse({"normalize"}, cat("is about the keys of ", option("group"), ", ", option("linked"), ", ",
                                      option("hash"), " or ", option("on"), "; give one of them"));
  });
  options.flag("pairs", pairs, "train and test for each fold");
  options.count("repeats", repeats, "R", "R splits, with the seed counted up", 1, most_parts);
  options.list(Takes::paths, "holdout", holdout.files, "FILE", "rows whose key stands in FILE go to a part holdout");
  options.columns("on", holdout.on, "that key");
  options.text("tag", tag, "COL", "one table, with the part's name in a new column");
  declare_balance(options, *this);
  options.exclusive({"tag", "pairs"}, "a row has a place in each pair; tag the folds alone");
  options.exclusive({"tag", "shuffle"}, "the tagged table keeps the order of its rows");
  options.needs({"pairs"}, "folds");
  options.needs({"holdout"}, "on");
  options.needs({"on"}, "holdout");

  declare_parts(options, record);
  options.finally([this] { check(); });
}

void SplitSpec::declare_sizes(OptionSet& options) {
  options.add(Takes::text, "ratios", "LIST", "0.8, 0.7,0.15, 80%, 70,15,15 or 8:1:1",
              [this](const std::string& text) { sizes = Sizes::ratios(text); });
  options.add(Takes::text, "sizes", "LIST", "counts of rows, such as rest,1000,1000",
              [this](const std::string& text) { sizes = Sizes::counts(text); });
  const auto test = std::make_shared<std::string>();
  options.add(Takes::text, "test", "SIZE", "a ratio, rounded up, or a count of rows; train gets the rest",
              [this, test](const std::string& text) { sizes = Sizes::test(*test = text, std::nullopt); });
  options.add(Takes::text, "valid", "SIZE", "likewise, with " + option("test"),
              [this, test](const std::string& text) { sizes = Sizes::test(*test, text); });
  options.count("folds", folds, "K", "K equal parts", 2, most_parts);
  options.flag("allow-empty", allow_empty, "let a part have no rows");
  options.exclusive({"ratios", "sizes", "test", "folds"}, "each gives all the sizes");
  options.needs({"valid"}, "test");
  options.finally([this] {
    if (folds > 0) sizes = Sizes::equal(folds);
  });
}

void SplitSpec::declare_methods(OptionSet& options, std::vector<GivenOption>& record) {
  std::vector<std::shared_ptr<SplitMethod>> all;
  for (const SplitMethodMaker make : split_methods()) {
    options.section("Method", &record);
    all.emplace_back(make())->declare(options, *this);
  }
  // The rule also keeps alive the methods that are not chosen, whose options refer to them.
  options.rule([this, &options, all] {
    for (const auto& method : all) {
      if (chooser_of(*method, options).empty()) continue;
      for (const auto& earlier : methods) check_combination(*earlier, *method, options);
      methods.push_back(method);
    }
    if (methods.empty()) methods.push_back(all.front());
  });
}

void SplitSpec::check() const {
  if (sizes.parts() == 0) {
    fail_usage("say how large the parts are: ", option("ratios", "0.8"), ", ", option("ratios", "70,15,15"), ", ",
               option("sizes", "rest,1000"), ", ", option("test", "0.2"), " or ", option("folds", "5"));
  }
  if (tag && trim(*tag).empty()) fail_usage(option("tag"), " takes the name of the new column");
  check_names(folds > 0 ? folds : sizes.parts());
  for (const std::string& name : names) {
    if ((lower(name) == unused_name && may_leave_rows()) || (lower(name) == holdout_name && has_holdout()))
      fail_usage(quote(name), " names the rows that are set aside; choose other ", option("names"));
  }
}

bool SplitSpec::may_leave_rows() const { return method().is_chronological() || (balance && !balances_up); }

std::vector<std::string> SplitSpec::own_names() const {
  if (!names.empty()) return names;
  if (folds > 0) return numbered_names("fold", folds);
  if (sizes.parts() == 2) return {"train", "test"};
  if (sizes.parts() == 3) return {"train", "valid", "test"};
  return numbered_names("part", sizes.parts());
}

std::string SplitSpec::folder_of(std::uint64_t repeat) const {
  return repeats ? numbered_name("repeat", repeat, *repeats) + "/" : "";
}

std::vector<std::string> SplitSpec::part_names() const {
  std::vector<std::string> own;
  for (const std::string& name : own_names()) {
    if (pairs) own.push_back(name + "/train");
    own.push_back(pairs ? name + "/test" : name);
  }
  if (has_holdout()) own.emplace_back(holdout_name);
  if (tag) own = {std::string(tagged_name)};
  check_part_count(own.size() * repeats.value_or(1));
  std::vector<std::string> all;
  for (std::uint64_t repeat = 0; repeat < repeats.value_or(1); ++repeat) {
    for (const std::string& name : own) all.push_back(folder_of(repeat) + name);
  }
  return all;
}

std::vector<KeyColumn> SplitSpec::key_columns(std::span<const std::string> table) const {
  std::vector<KeyColumn> keys;
  // The assigning method's come first: a manifest lists the types of keys in this order.
  for (std::size_t i = methods.size(); i-- > 0;) methods[i]->add_keys(table, keys);
  add_key_columns(table, holdout.on, false, keys);
  if (balance) add_key_columns(table, {&*balance, 1}, false, keys);
  return keys;
}

}  // namespace cleave::core
