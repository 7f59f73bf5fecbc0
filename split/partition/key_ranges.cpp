
#include "cleave/key_ranges.h"
#include "base/text.h"
#include "frame/schema.h"
#include "frame/value_order.h"

namespace cleave {

namespace {

std::size_t count_up_to(const std::vector<std::uint64_t>& bounds, std::uint64_t ordinal) {
  return std::ranges::upper_bound(bounds, ordinal) - bounds.begin();
}

[[noreturn]] void fail_on_kind(Type type, std::string_view given) {
  core::fail_usage("the ranges have keys of type ", name_of(type), ", and cannot look up ", given);
}

}  // namespace

std::size_t KeyRanges::range_of_integer(std::int64_t bits, bool negative) const {
  if (type_ == Type::floating)
    return range_of(negative ? static_cast<double>(bits) : static_cast<double>(static_cast<std::uint64_t>(bits)));
  if (core::DataType{type_}.storage() != core::Storage::integers) fail_on_kind(type_, "an integer");
  if (negative && is_unsigned_) return 0;
  if (!negative && bits < 0 && !is_unsigned_) return bounds_.size();
  return count_up_to(bounds_, core::ordinal_of({.is_unsigned = is_unsigned_}, bits));
}

std::size_t KeyRanges::range_of(double key) const {
  if (type_ != Type::floating) fail_on_kind(type_, "a float");
  return std::isnan(key) ? 0 : count_up_to(bounds_, core::ordinal_of(key));
}

std::size_t KeyRanges::range_of(std::string_view key) const {
  if (type_ != Type::text && type_ != Type::binary && type_ != Type::uuid) fail_on_kind(type_, "a text");
  return std::ranges::upper_bound(text_bounds_, key, std::less<>()) - text_bounds_.begin();
}

}  // namespace cleave
