#include "io/formats/delta/conversion.h"

#include "base/text.h"
#include "frame/arrow/export.h"
#include "frame/calendar.h"
#include "frame/chunk.h"

namespace cleave::core {
namespace {

using Shape = ArrowShape::Kind;

SignedWide power_of_ten(int exponent) {
  SignedWide power = 1;
  for (; exponent > 0; --exponent) power *= 10;
  return power;
}

/// A little-endian integer of up to 16 bytes.
SignedWide load_signed(std::string_view bytes) {
  SignedWide number = static_cast<signed char>(bytes.back()) < 0 ? -1 : 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

void append_bytes_of(const auto& value, std::size_t size, Array<char>& out) {
  std::memcpy(out.extend(size), &value, size);
}

bool has_length(const ArrowType& type) { return type.shape.kind == Shape::bytes || type.shape.kind == Shape::view; }
bool is_list(const ArrowType& type) { return type.shape.kind == Shape::list || type.shape.kind == Shape::fixed_list; }

[[noreturn]] void fail_misfit(const DataType& from, const DataType& to) {
  fail("the file's ", name_of(from.kind), " does not go with the table's ", from.kind == to.kind ? "other " : "",
       name_of(to.kind));
}

}  // namespace

std::optional<std::uint32_t> find_member(const ArrowType& stored, const std::string& name, bool by_id) {
  const auto find = [&](const auto& is_wanted) { return std::ranges::find_if(stored.children, is_wanted); };
  auto found = find([&](const ArrowType& member) {
    if (!by_id) return member.name == name;
    const auto id = member.metadata.find("PARQUET:field_id");
    if (id == member.metadata.end()) fail("it has no field ids, by which the table finds its columns");
    return id->second == name;
  });
  // Delta ignores letter case in names.
  if (found == stored.children.end() && !by_id)
    found = find([plain = lower(name)](const ArrowType& member) { return lower(member.name) == plain; });
  if (found == stored.children.end() || found->value_type().shape.kind == Shape::null) return std::nullopt;
  return found - stored.children.begin();
}

Conversion::Conversion(const ArrowType& stored, const ArrowType& wanted, bool by_id)
    : Conversion(stored, wanted, by_id, false) {}

Conversion::Conversion(const ArrowType& stored, const ArrowType& wanted, bool by_id, bool is_map_entry)
    : stored_(&stored.value_type()), wanted_(&wanted), from_(stored.data_type()), to_(wanted.data_type()) {
  if (stored_->shape.kind == Shape::null) {
    keeps_values_ = keeps_layout_ = true;
  } else if (is_list(*stored_) && is_list(wanted)) {
    children_.push_back(Conversion(stored_->children[0], wanted.children[0], by_id, wanted.format == "+m"));
    keeps_values_ = keeps_layout_ = children_[0].keeps_layout_;
  } else if (stored_->shape.kind == Shape::record && wanted.shape.kind == Shape::record) {
    match_members(by_id, is_map_entry);
  } else {
    match_leaves();
  }
}

void Conversion::match_members(bool by_id, bool is_map_entry) {
  keeps_layout_ = stored_->children.size() == wanted_->children.size();
  if (is_map_entry && !keeps_layout_) fail_misfit(from_, to_);
  for (std::uint32_t member = 0; member < wanted_->children.size(); ++member) {
    const ArrowType& own = wanted_->children[member];
    const auto source = is_map_entry ? member : find_member(*stored_, own.name, by_id);
    sources_.push_back(source);
    if (source) children_.emplace_back(stored_->children[*source], own, by_id);
    keeps_layout_ = keeps_layout_ && source == member && children_.back().keeps_layout_;
  }
  keeps_values_ = keeps_layout_;
}

void Conversion::match_leaves() {
  const auto are = [this](Type from, Type to) { return from_.kind == from && to_.kind == to; };
  const bool is_plain_integer = from_.kind == Type::integer && stored_->format.size() == 1;
  if (has_length(*stored_) && has_length(*wanted_)) {
    keeps_values_ = keeps_layout_ = true;
    return;
  }
  const bool is_day = from_.kind == Type::date && stored_->shape.width == 4;
  const bool floats_fit = are(Type::floating, Type::floating) && from_.bits >= 32 && from_.bits <= to_.bits;
  if (are(Type::boolean, Type::boolean) || (is_day && to_.kind == Type::date) || floats_fit) {
    keeps_values_ = true;
  } else if (is_plain_integer && to_.kind == Type::integer) {
    keeps_values_ = !from_.is_unsigned && from_.bits <= to_.bits;
  } else if (is_plain_integer && to_.kind == Type::floating && 2 * from_.bits <= to_.bits) {
    keeps_values_ = false;
  } else if ((is_plain_integer || from_.kind == Type::decimal) && to_.kind == Type::decimal && from_.bits <= to_.bits &&
             from_.scale >= 0 && from_.scale <= to_.scale) {
    factor_ = power_of_ten(to_.scale - from_.scale);
    keeps_values_ = from_ == to_;
  } else if (are(Type::timestamp, Type::timestamp)) {
    factor_ = power_of_ten(to_.scale - from_.scale);
    divisor_ = static_cast<std::int64_t>(power_of_ten(from_.scale - to_.scale));
    keeps_values_ = from_.scale == to_.scale;
  } else if (is_day && to_.kind == Type::timestamp) {
    factor_ = seconds_per_day * power_of_ten(to_.scale);
  } else {
    fail_misfit(from_, to_);
  }
  keeps_layout_ = keeps_values_ && stored_->shape.width == wanted_->shape.width;
}

SignedWide Conversion::scaled(SignedWide number) const {
  if (divisor_ > 1) return floor_divide(static_cast<std::int64_t>(number), divisor_);
  if (from_.is_unsigned) number &= (SignedWide{1} << from_.bits) - 1;
  const bool overflows = __builtin_mul_overflow(number, factor_, &number);
  if (overflows || (number < 0 ? ~number : number) >> (to_.bits - 1) != 0)
    fail("a value does not fit the table's ", name_of(to_.kind));
  return number;
}

const char* Conversion::convert_opaque(const char* at, Array<char>& out) const {
  if (keeps_layout_ || *at == 0) {
    const char* end = skip_opaque(*stored_, at);
    out.append({at, end});
    return end;
  }
  out.push_back(*at++);
  if (is_list(*stored_)) {
    const auto length = load_unaligned<std::uint32_t>(at);
    append_bytes_of(length, sizeof length, out);
    at += sizeof length;
    for (std::uint32_t item = 0; item < length; ++item) at = children_[0].convert_opaque(at, out);
    return at;
  }
  if (stored_->shape.kind == Shape::record) {
    std::vector<const char*> starts;
    starts.reserve(stored_->children.size());
    for (const ArrowType& member : stored_->children) starts.push_back(std::exchange(at, skip_opaque(member, at)));
    auto child = children_.begin();
    for (const auto& source : sources_) {
      if (source) child++->convert_opaque(starts[*source], out);
      if (!source) out.push_back(0);
    }
    return at;
  }
  const std::string_view bytes(at, stored_->shape.width);
  if (from_.kind == Type::floating) {
    append_bytes_of(double{load_unaligned<float>(at)}, sizeof(double), out);
  } else if (const SignedWide number = scaled(load_signed(bytes)); to_.kind != Type::floating) {
    append_bytes_of(number, wanted_->shape.width, out);
  } else if (to_.bits == 32) {
    append_bytes_of(static_cast<float>(number), sizeof(float), out);
  } else {
    append_bytes_of(static_cast<double>(number), sizeof(double), out);
  }
  return at + bytes.size();
}

Buffer Conversion::apply(const Buffer& chunk) const {
  if (keeps_values_) return chunk;
  const Values stored = decode(chunk);
  Values values{to_.storage()};
  values.resize(stored.size());
  Array<char> bytes(0);
  Array<std::size_t> ends;
  for (std::size_t row = 0; row < stored.size(); ++row) {
    if (stored.is_null(row)) {
      values.set_null(row);
    } else if (to_.kind == Type::opaque) {
      convert_opaque(stored.texts[row].data(), bytes);
    } else {
      const SignedWide number =
          scaled(from_.kind == Type::decimal ? load_signed(stored.texts[row]) : stored.integers[row]);
      if (values.storage == Storage::integers) values.integers[row] = static_cast<std::int64_t>(number);
      if (values.storage == Storage::floats) values.floats[row] = static_cast<double>(number);
      if (values.storage == Storage::bytes) append_bytes_of(number, sizeof number, bytes);
    }
    if (values.storage == Storage::bytes) ends.push_back(bytes.size());
  }
  for (std::size_t row = 0, begin = 0; row < ends.size(); begin = ends[row++])
    values.texts[row] = {&bytes[begin], ends[row] - begin};
  return encode(values);
}

}  // namespace cleave::core
