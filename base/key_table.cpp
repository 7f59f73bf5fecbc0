#include "base/key_table.h"

#include <bit>

#include "base/hash.h"
#include "base/random.h"
#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::size_t inline_length = 16;
constexpr std::size_t first_slots = 64;
constexpr std::size_t keys_in_a_batch = 32;
constexpr std::size_t slots_that_fit_in_cache = 8192;

constexpr std::size_t longest_mask = 32;

/// A mask for the first `length` bytes of a key.
const std::uint8_t* mask_for(std::size_t length) {
  static constexpr std::array<std::uint8_t, 2 * longest_mask> window = [] {
    std::array<std::uint8_t, 2 * longest_mask> bytes{};
    std::fill_n(bytes.begin(), longest_mask, 0xFF);
    return bytes;
  }();
  return window.data() + longest_mask - length;
}

}  // namespace

/// Knows the first keys of a table, such as a column's few labels, without a branch on their lengths.
class KeyTable::FewKeys {
 public:
  static constexpr std::size_t most_keys = 255;

  FewKeys() {
    keys_.fill({Half{}, Half{}, SIZE_MAX});
    words_.fill(UINT64_MAX);
  }

  /// Asks `look_up` for the keys that it does not know.
  template <class LookUp>
  void number(std::span<const std::string_view> texts, std::uint32_t* ids, LookUp look_up) {
    std::size_t any_size = 0;
    for (const std::string_view text : texts) any_size |= text.size();
    if (any_size < sizeof(std::uint64_t)) {
      for (const std::string_view& text : texts) *ids++ = id_of_short(text, look_up);
    } else {
      for (const std::string_view& text : texts) *ids++ = id_of(text, look_up);
    }
  }

 private:
  /// For a key that fits in one word together with its length.
  template <class LookUp>
  std::uint32_t id_of_short(const std::string_view& text, LookUp look_up) {
    const std::uint64_t word =
        (load_unaligned<std::uint64_t>(text.data()) & load_unaligned<std::uint64_t>(mask_for(text.size()))) << 8 |
        text.size();
    std::uint8_t& entry = entry_for(word);
    if (words_[entry] == word) [[likely]]
      return entry - 1;
    const std::uint32_t id = look_up(text);
    if (id < most_keys) words_[entry = id + 1] = word;
    return id;
  }

  template <class LookUp>
  std::uint32_t id_of(const std::string_view& text, LookUp look_up) {
    const std::uint8_t* mask = mask_for(std::min(text.size(), longest_mask));
    const Key key{load_unaligned<Half>(text.data()) & load_unaligned<Half>(mask),
                  load_unaligned<Half>(text.data() + 16) & load_unaligned<Half>(mask + 16), text.size()};
    const Half folded = key.low + key.high;
    std::uint8_t& entry = entry_for(folded[0] + std::rotl(folded[1], 27));
    const Key& known = keys_[entry];
    const Half changes = (key.low ^ known.low) | (key.high ^ known.high);
    if ((changes[0] | changes[1] | (key.length ^ known.length)) == 0) [[likely]]
      return entry - 1;
    const std::uint32_t id = look_up(text);
    if (id < most_keys && text.size() <= longest_mask) keys_[entry = id + 1] = key;
    return id;
  }

  std::uint8_t& entry_for(std::uint64_t word) { return entries_[word * 0x9E3779B97F4A7C15 >> (64 - entry_bits)]; }

  using Half = std::uint64_t __attribute__((vector_size(16)));
  struct Key {
    Half low;
    Half high;
    std::size_t length;
  };
  static constexpr int entry_bits = 12;

  /// One more than a key's number, or 0.
  std::array<std::uint8_t, std::size_t{1} << entry_bits> entries_{};
  std::array<Key, most_keys + 1> keys_;
  std::array<std::uint64_t, most_keys + 1> words_;
};

KeyTable::KeyTable()
    : slots_(first_slots, Slot{0, 0, 0, absent}),
      shift_(64 - std::countr_zero(first_slots)),
      bytes_(0),
      offsets_(1, 0) {}

KeyTable::KeyTable(KeyTable&& other) noexcept = default;
KeyTable& KeyTable::operator=(KeyTable&& other) noexcept = default;
KeyTable::~KeyTable() = default;

inline KeyTable::Slot KeyTable::slot_for(std::string_view key) {
  const auto length = static_cast<std::uint32_t>(key.size());
  if (length > inline_length) return {hash_bytes(key), 0, length, absent};
  const std::uint8_t* mask = mask_for(length);
  return {load_unaligned<std::uint64_t>(key.data()) & load_unaligned<std::uint64_t>(mask),
          load_unaligned<std::uint64_t>(key.data() + 8) & load_unaligned<std::uint64_t>(mask + 8), length, absent};
}

inline std::size_t KeyTable::home_of(const Slot& slot) const {
  const Wide product = Wide{slot.low ^ 0xA0761D6478BD642F} * (slot.high ^ 0xE7037ED1A0B428DB ^ slot.length);
  return (static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64)) * 0x9E3779B97F4A7C15 >>
         shift_;
}

[[gnu::always_inline]] inline std::size_t KeyTable::locate(const Slot& wanted, std::string_view key) const {
  for (std::size_t at = home_of(wanted);; at = (at + 1) & (slots_.size() - 1)) {
    const Slot& slot = slots_[at];
    if (slot.id == absent) return at;
    const bool alike = ((slot.low ^ wanted.low) | (slot.high ^ wanted.high) | (slot.length ^ wanted.length)) == 0;
    if (alike && (wanted.length <= inline_length || this->key(slot.id) == key)) return at;
  }
}

/// Comparing a long key misses the cache twice more than a short one: for its offset, and for its bytes.
void KeyTable::prefetch_long_keys(std::span<const Slot> wanted) const {
  std::array<std::uint32_t, keys_in_a_batch> ids;
  CLEAVE_ASSERT(wanted.size() <= ids.size());
  std::size_t count = 0;
  for (const Slot& key : wanted) {
    if (key.length <= inline_length) continue;
    std::size_t at = home_of(key);
    while (slots_[at].id != absent && slots_[at].low != key.low) at = (at + 1) & (slots_.size() - 1);
    if (slots_[at].id != absent) __builtin_prefetch(&offsets_[ids[count++] = slots_[at].id]);
  }
  for (std::size_t i = 0; i < count; ++i) {
    __builtin_prefetch(&bytes_[offsets_[ids[i]]]);
    __builtin_prefetch(&bytes_[offsets_[ids[i] + 1] - 1]);
  }
}

template <class Visit>
void KeyTable::for_each_slot(std::span<const std::string_view> keys, Visit visit) const {
  std::size_t row = 0;
  for (; row < keys.size() && slots_.size() <= slots_that_fit_in_cache; ++row) visit(row, slot_for(keys[row]));
  std::array<Slot, keys_in_a_batch> batch;
  for (; row < keys.size(); row += batch.size()) {
    const std::size_t count = std::min(batch.size(), keys.size() - row);
    for (std::size_t i = 0; i < count; ++i) {
      batch[i] = slot_for(keys[row + i]);
      const Slot* home = &slots_[home_of(batch[i])];
      __builtin_prefetch(home);
      __builtin_prefetch(&home[1].id);
    }
    prefetch_long_keys({batch.data(), count});
    for (std::size_t i = 0; i < count; ++i) visit(row + i, batch[i]);
  }
}

void KeyTable::intern(std::span<const std::string_view> keys, std::uint32_t* ids) {
  constexpr std::size_t stride = 128;
  keys_seen_ += keys.size();
  while (keys_seen_ >= 8 * stride && keys.size() > 1 && size() < FewKeys::most_keys) {
    if (!few_) few_ = std::make_unique<FewKeys>();
    const auto some = keys.first(std::min(stride, keys.size()));
    few_->number(some, ids, [this](const std::string_view& key) {
      std::uint32_t id = 0;
      intern({&key, 1}, &id);
      return id;
    });
    ids += some.size();
    keys = keys.subspan(some.size());
  }
  for_each_slot(keys, [&](std::size_t row, const Slot& wanted) __attribute__((always_inline)) {
    Slot& slot = slots_[locate(wanted, keys[row])];
    ids[row] = slot.id != absent ? slot.id : add(slot, wanted, keys[row]);
  });
}

std::uint32_t KeyTable::intern(std::string_view key) {
  const Array<char> padded{std::span<const char>(key)};
  std::uint32_t id = 0;
  intern(std::array{view_of(padded)}, &id);
  return id;
}

std::uint32_t KeyTable::add(Slot& slot, Slot wanted, std::string_view key) {
  if (size() == absent - 1) fail("there are more than ", with_commas(size()), " distinct keys");
  wanted.id = static_cast<std::uint32_t>(size());
  slot = wanted;
  bytes_.append(key);
  offsets_.push_back(bytes_.size());
  // A small table stays nearly empty, since there a collision costs more than the memory.
  if (size() * (slots_.size() < 1024 ? 16 : 2) > slots_.size()) grow(2 * slots_.size());
  return wanted.id;
}

void KeyTable::find(std::span<const std::string_view> keys, std::uint32_t* ids) const {
  for_each_slot(keys, [&](std::size_t row, const Slot& wanted) { ids[row] = slots_[locate(wanted, keys[row])].id; });
}

void KeyTable::reserve(std::size_t keys) {
  if (2 * keys > slots_.size()) grow(std::bit_ceil(2 * keys));
  offsets_.reserve(keys + 1);
}

void KeyTable::grow(std::size_t slots) {
  CLEAVE_ASSERT(std::has_single_bit(slots) && slots > size());
  const Array<Slot> old = std::exchange(slots_, Array<Slot>(slots, Slot{0, 0, 0, absent}));
  shift_ = 64 - std::countr_zero(slots);
  for (const Slot& slot : old) {
    if (slot.id == absent) continue;
    std::size_t at = home_of(slot);
    while (slots_[at].id != absent) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

std::uint64_t KeyTable::memory() const {
  return slots_.capacity_bytes() + bytes_.capacity_bytes() + offsets_.capacity_bytes() + (few_ ? sizeof *few_ : 0);
}

}  // namespace cleave::core
