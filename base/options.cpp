#include "base/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/assert.h"
#include "base/text.h"

namespace cleave::core {

void OptionSet::operand(std::string_view placeholder, std::string& field) {
  CLEAVE_ASSERT(other_operands_ == nullptr);
  usage_ += cat(usage_.empty() ? "" : " ", placeholder);
  single_operands_.push_back(&field);
}

void OptionSet::operands(std::string_view placeholder, std::vector<std::string>& field) {
  usage_ += cat(usage_.empty() ? "" : " ", placeholder);
  other_operands_ = &field;
}

void OptionSet::section(std::string_view heading, std::vector<GivenOption>* record) {
  section_ = heading;
  record_ = record;
}

DeclaredOption& OptionSet::add(Takes takes, std::string_view name, std::string_view placeholder, std::string help,
                               Setter set) {
  CLEAVE_ASSERT(find(name) == nullptr);
  declared_.push_back({{name, takes}, section_, placeholder, std::move(help), std::move(set), record_});
  return declared_.back();
}

DeclaredOption& OptionSet::flag(std::string_view name, bool& field, std::string help) {
  return add(Takes::nothing, name, "", std::move(help), [&field](const std::string& /*value*/) { field = true; });
}

DeclaredOption& OptionSet::list(Takes takes, std::string_view name, std::vector<std::string>& field,
                                std::string_view placeholder, std::string help) {
  return add(takes, name, placeholder, std::move(help), [&field](const std::string& value) { field.push_back(value); });
}

void OptionSet::size(std::string_view name, std::uint64_t& field, std::string help, std::uint64_t most) {
  add(Takes::text, name, "SIZE", std::move(help), [=, &field](const std::string& value) {
    field = parse_size(value).value_or(0);
    if (field == 0) fail_usage(option(name), " takes a size such as 4096, 64KiB or 2GiB, not ", quote(value));
    if (field > most) fail_usage(option(name), " can be at most ", size_text(most));
  });
}

std::uint64_t OptionSet::count_in(std::string_view name, const std::string& text, std::uint64_t least,
                                  std::uint64_t most) {
  const auto number = parse_count(text);
  if (number && *number >= least && *number <= most) return *number;
  fail_usage(option(name), " takes a whole number from ", with_commas(least),
             most == UINT64_MAX ? " up" : " to " + with_commas(most), ", not ", quote(text));
}

double OptionSet::number_in(std::string_view name, const std::string& text, double least, double most) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= least && number <= most) return number;
  fail_usage(option(name), " takes a number from ", std::llround(least),
             most < 1e6 ? cat(" to ", std::llround(most)) : " up", ", not ", quote(text));
}

void OptionSet::exclusive(std::vector<std::string_view> names, std::string reason) {
  exclusions_.push_back(names);
  rule([this, names = std::move(names), reason = std::move(reason)]() mutable {
    std::erase_if(names, [this](std::string_view name) { return !is_given(name); });
    if (names.size() > 1) fail_usage(mention(names[0]), " and ", mention(names[1]), " do not combine: ", reason);
  });
}

void OptionSet::needs(std::vector<std::string_view> names, std::string_view other) {
  for (const std::string_view name : names) needs_.emplace_back(name, other);
  rule([this, names = std::move(names), other] {
    if (!is_given(other)) refuse(names, "needs " + mention(other));
  });
}

void OptionSet::refuse(const std::vector<std::string_view>& names, const std::string& why) const {
  for (const std::string_view name : names) {
    if (is_given(name)) fail_usage(mention(name), " ", why);
  }
}

void OptionSet::fill_operands(std::span<const std::string> words) {
  const std::size_t singles = single_operands_.size();
  const std::size_t fewest = singles + (other_operands_ != nullptr && !usage_.ends_with(']') ? 1 : 0);
  if (words.size() < fewest || (words.size() > singles && other_operands_ == nullptr)) {
    fail_usage(owner_, " takes ", usage_.empty() ? "no operands" : usage_, ", but was given ",
               count_of(words.size(), "operand"));
  }
  for (std::size_t i = 0; i < singles; ++i) *single_operands_[i] = words[i];
  if (other_operands_ != nullptr) other_operands_->assign(words.begin() + std::ssize(single_operands_), words.end());
}

DeclaredOption& OptionSet::take(const Option& given) {
  const auto& [name, value] = given;
  const auto known = std::ranges::find(declared_, name, &DeclaredOption::name);
  if (known == declared_.end()) {
    const auto meant = nearest(name, names());
    fail_usage(owner_, " has no option ", option(printable(name)),
               meant ? cat("; did you mean ", option(*meant), "?") : "");
  }
  if (known->takes == Takes::nothing && !value.empty()) fail_usage(option(name), " takes no value");
  if (!known->values.empty() && !known->repeats() && known->takes != Takes::nothing)
    fail_usage(option(name), " is given more than once");
  known->values.push_back(value);
  return *known;
}

void OptionSet::take_inherited(std::vector<Option> inherited) {
  const auto drop = [&](std::string_view name) {
    return std::erase_if(inherited, [name](const Option& each) { return each.name == name; }) > 0;
  };
  for (const DeclaredOption& each : declared_) {
    if (!each.values.empty()) drop(each.name);
  }
  for (const auto& rivals : exclusions_) {
    if (std::ranges::any_of(rivals, std::bind_front(&OptionSet::is_given, this))) std::ranges::for_each(rivals, drop);
  }
  for (bool has_dropped = true; std::exchange(has_dropped, false);) {
    for (const auto& [name, other] : needs_) {
      if (!is_given(other) && std::ranges::count(inherited, other, &Option::name) == 0) has_dropped |= drop(name);
    }
  }
  for (const Option& each : inherited) take(each).is_inherited = true;
}

void OptionSet::fill(std::span<const Option> given) {
  for (const Option& each : given) take(each);
  if (inherited_) take_inherited(inherited_());
  for (const auto& check : rules_) check();
  for (const DeclaredOption& each : declared_) {
    for (const std::string& value : each.values) {
      each.set(value);
      if (each.takes == Takes::column || each.takes == Takes::columns) named_columns.push_back(value);
    }
    if (each.record != nullptr && !each.values.empty())
      each.record->push_back({each.name, each.takes, each.values, each.is_inherited});
  }
  for (const auto& step : final_steps_) step();
}

std::vector<std::string> OptionSet::names() const {
  std::vector<std::string> all;
  for (const DeclaredOption& each : declared_) all.emplace_back(each.name);
  return all;
}

const DeclaredOption* OptionSet::find(std::string_view name) const {
  const auto found = std::ranges::find(declared_, name, &DeclaredOption::name);
  return found == declared_.end() ? nullptr : &*found;
}

bool OptionSet::is_given(std::string_view name) const { return find(name) != nullptr && !find(name)->values.empty(); }

void OptionSet::drop_section(std::string_view heading) {
  std::erase_if(declared_, [heading](const DeclaredOption& each) { return each.section == heading; });
}

std::string OptionSet::mention(std::string_view name) const {
  return find(name) != nullptr && find(name)->takes == Takes::nothing ? core::flag(name) : option(name);
}

}  // namespace cleave::core
