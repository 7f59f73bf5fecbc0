#include "split/balance/balance_options.h"

#include <algorithm>

#include "base/text.h"
#include "split/audit/parts.h"

namespace cleave::core {
namespace {

void parse_balance(const std::string& text, SplitSpec& spec) {
  const std::size_t equals = text.rfind('=');
  const std::string way = equals == std::string::npos ? "down" : lower(trim(text.substr(equals + 1)));
  if (way != "up" && way != "down") fail_usage(option("balance"), " takes COL, COL=down or COL=up, not ", quote(text));
  spec.balance = text.substr(0, equals);
  spec.balances_up = way == "up";
}

void check_balance(const SplitSpec& spec) {
  if (spec.balances_up && spec.tag) {
    fail_usage(option("balance", "COL=up"), " and ", option("tag"),
               " do not combine: the tagged table has each row once");
  }
  if (spec.pairs) return;
  if (spec.folds > 0)
    fail_usage(option("balance"), " evens out a training part, but each fold is also tested on; add ", flag("pairs"));
  if (std::ranges::count_if(spec.own_names(), is_training) != 1)
    fail_usage(option("balance"), " evens out the training part; call just one part train, with ", option("names"));
}

}  // namespace

void declare_balance(OptionSet& options, SplitSpec& spec) {
  options.add(Takes::text, "balance", "COL[=up]", "even out these classes in train, by dropping or repeating rows",
              [&](const std::string& text) {
                parse_balance(text, spec);
                options.named_columns.push_back(*spec.balance);
              });
  options.finally([&spec] {
    if (spec.balance && spec.sizes.parts() > 0) check_balance(spec);
  });
}

bool is_training(const std::string& name) { return stage_of(name) == Stage::train; }

}  // namespace cleave::core
