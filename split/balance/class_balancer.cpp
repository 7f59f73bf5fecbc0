#include "split/balance/class_balancer.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "frame/value_order.h"
#include "split/balance/balance_options.h"
#include "split/balance/training_rows.h"
#include "split/methods/split_method.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t most_growth = 100;

/// The part gets a pass of its own, so that a shuffle mixes the copies and leaves the other parts as they were.
void repeat_rows(Plan& plan, std::uint32_t part, FrameInfo copies, std::span<const std::uint64_t> chunk_rows) {
  Layout layout;
  for (const std::uint64_t rows : chunk_rows) layout.add_chunk(rows);
  std::ranges::replace(plan.passes.back().part_of_bucket, part, Pass::nowhere);
  plan.passes.push_back({.assignment = Assignment::in_order(layout, {layout.rows()}),
                         .part_of_bucket = {part},
                         .shuffle = plan.passes.back().shuffle,
                         .copies = std::move(copies)});
}

void set_surplus_aside(Plan& plan, const std::string& unused, Assignment assignment, Json facts) {
  if (plan.parts.back().name != unused) {
    plan.parts.push_back({unused, 0, std::move(facts)});
  } else {
    plan.parts.back().facts = Json::object();
  }
  plan.parts.back().rows += assignment.sizes.back();
  plan.passes.back().assignment = std::move(assignment);
  plan.passes.back().part_of_bucket.push_back(static_cast<std::uint32_t>(plan.parts.size() - 1));
}

}  // namespace

ClassBalancer::ClassBalancer(Job& job, const Keys& keys, const SplitSpec& spec)
    : job_(job), spec_(spec), classes_(Strata::of_index(KeyIndex::build(job, keys.find({&*spec.balance, 1})))) {
  const KeyIndex& index = classes_.index;
  numbers_ = {index.numbers(job), {0}, keys.keep};
  is_null_.resize(index.size());
  for (std::size_t column = 0; column < index.schema.size(); ++column) {
    const Values values = index.values(column);
    for (std::size_t i = 0; i < index.size(); ++i) is_null_[i] = is_null_[i] || is_missing(values, i);
  }
  std::vector<KeyColumn> own;
  std::vector<KeyColumn> stratified;
  add_key_columns(keys.names, {&*spec.balance, 1}, false, own);
  for (const auto& method : spec.methods) {
    if (method->name() == "stratify") method->add_keys(keys.names, stratified);
  }
  are_strata_ = stratified == own;
}

void ClassBalancer::balance(Plan& plan, std::size_t first_part, const std::string& folder, std::uint64_t seed) const {
  auto train = static_cast<std::uint32_t>(first_part);
  while (!is_training(plan.parts[train].name.substr(folder.size()))) ++train;
  if (plan.parts[train].rows == 0) return;
  job_.stage("balancing classes");
  const Pass& pass = plan.passes.back();
  const TrainingRows training = TrainingRows::find(job_, numbers_, pass, train);
  const KeyIndex& present = training.index;
  const Values numbers = present.values(0);

  std::vector<std::uint64_t> rows(is_null_.size());
  std::vector<std::uint64_t> sizes;
  for (std::size_t i = 0; i < present.size(); ++i) {
    if (numbers.integers[i] == 0) continue;
    rows[numbers.integers[i] - 1] = present.sizes[i];
    if (!is_null_[numbers.integers[i] - 1]) sizes.push_back(present.sizes[i]);
  }
  const Part before = plan.parts[train];
  if (sizes.empty()) fail(option("balance"), " finds nothing but nulls in part ", quote(before.name));
  const std::uint64_t target = spec_.balances_up ? std::ranges::max(sizes) : std::ranges::min(sizes);
  if (Wide{target} * sizes.size() > Wide{before.rows} * most_growth) {
    fail(option("balance"), " would give ", count_of(sizes.size(), "class", "classes"), " ", count_of(target, "row"),
         " each, and so grow part ", quote(before.name), " past the limit of ", most_growth, " times its size");
  }
  warn(before.name, rows, target);

  // A class's key goes by its first row in the training part, so that no other row has a say.
  std::vector<ClassDraw> draws;
  std::uint64_t classes = 0;
  for (std::size_t i = 0; i < present.size(); ++i) {
    const std::uint64_t size = present.sizes[i];
    if (numbers.integers[i] == 0) {
      draws.push_back({size, spec_.balances_up ? 0 : size, 0, 0});
    } else if (is_null_[numbers.integers[i] - 1]) {
      draws.push_back({size, size, 0, 0});
    } else {
      draws.push_back({size, target, draw(key_for(seed, Purpose::balance), classes++), 0});
    }
  }
  const auto surplus = static_cast<std::uint32_t>(pass.assignment.sizes.size());
  auto [drawn, counts] =
      training.draw(job_, std::move(draws), spec_.balances_up ? std::nullopt : std::optional(surplus));

  plan.facts["balance"] = {{"columns", names_of(classes_.index.schema)}, {"way", spec_.balances_up ? "up" : "down"}};
  if (!classes_.listed.empty()) plan.facts["balance"]["labels"] = classes_.labels_of(job_, classes_.listed);
  Part& part = plan.parts[train];
  describe(part, rows, target);
  const bool shares_labels =
      are_strata_ && plan.facts.value("labels", Json()) == classes_.labels_of(job_, classes_.listed);
  if (shares_labels) part.facts["label_rows"] = part.facts["balance"]["class_rows"];
  if (part.rows == before.rows) {
    part.facts.update(before.facts);
  } else if (spec_.balances_up) {
    repeat_rows(plan, train, std::move(drawn), counts);
  } else {
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = is_null_[i] ? 0 : rows[i] - std::min(rows[i], target);
    set_surplus_aside(plan, cat(folder, unused_name), Assignment::stored(std::move(drawn), std::move(counts)),
                      shares_labels ? Json{{"label_rows", listed(rows)}} : Json::object());
  }
}

std::vector<std::uint64_t> ClassBalancer::listed(std::span<const std::uint64_t> rows) const {
  std::vector<std::uint64_t> some;
  for (const std::uint32_t each : classes_.listed) some.push_back(rows[each]);
  return some;
}

void ClassBalancer::warn(const std::string& part, std::span<const std::uint64_t> rows, std::uint64_t target) const {
  std::vector<std::uint32_t> lacking;
  std::uint64_t nulls = 0;
  std::uint64_t largest = 0;
  std::uint32_t rarest = 0;
  std::uint64_t fewest = UINT64_MAX;
  for (std::uint32_t each = 0; each < rows.size(); ++each) {
    if (is_null_[each]) {
      nulls += rows[each];
    } else if (rows[each] == 0) {
      lacking.push_back(each);
    } else {
      largest = std::max(largest, rows[each]);
      if (rows[each] < fewest) std::tie(rarest, fewest) = std::pair(each, rows[each]);
    }
  }
  Observer& observer = job_.observer();
  if (nulls > 0)
    observer.note(
        cat(option("balance"), " leaves the ", count_of(nulls, "row"), " of ", quote(part), " without a class alone"));
  if (!lacking.empty()) {
    observer.warn(cat("part ", quote(part), " has no row of ", count_of(lacking.size(), "class", "classes"),
                      ", such as ", quote(classes_.labels_of(job_, {lacking.data(), 1}).front()), ", which ",
                      option("balance"), " cannot mend"));
  }
  // A stray label, such as a misspelt one, would cost nearly all rows, or fill a class with one row's copies.
  constexpr std::uint64_t few_rows = 10;
  if (fewest < few_rows && largest >= few_rows * fewest) {
    observer.warn(cat("class ", quote(classes_.labels_of(job_, {&rarest, 1}).front()), " has only ",
                      count_of(fewest, "row"), " in part ", quote(part), ", and every class gets ", with_commas(target),
                      "; ", option("where"), " can leave a class out"));
  }
}

/// What the method said of the part may no longer be true of it, so it moves to `before`.
void ClassBalancer::describe(Part& part, std::span<const std::uint64_t> rows, std::uint64_t target) const {
  std::vector<std::uint64_t> after(rows.begin(), rows.end());
  std::uint64_t classes = 0;
  for (std::size_t each = 0; each < after.size(); ++each) {
    if (is_null_[each] || after[each] == 0) continue;
    after[each] = target;
    ++classes;
  }
  Json before{{"rows", part.rows}};
  before.update(std::exchange(part.facts, Json::object()));
  for (const char* unchanged_by_copies : {"groups", "first_time", "last_time"}) {
    if (spec_.balances_up && before.contains(unchanged_by_copies))
      part.facts[unchanged_by_copies] = before[unchanged_by_copies];
  }
  Json& balance = part.facts["balance"] = {{"classes", classes}, {"rows_per_class", target}};
  if (!classes_.listed.empty()) {
    balance["class_rows"] = listed(after);
    before["class_rows"] = listed(rows);
  }
  balance["before"] = std::move(before);
  part.rows = std::reduce(after.begin(), after.end());
}

}  // namespace cleave::core
