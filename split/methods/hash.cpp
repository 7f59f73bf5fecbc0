// Rows placed by the hash of their key alone, in a split and in a partition.

#include <cmath>

#include "base/ascii.h"
#include "base/random.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "frame/values.h"
#include "io/text/cell.h"
#include "mrtask/runtime/task.h"
#include "split/audit/audit.h"
#include "split/keys/key_text.h"
#include "split/keys/md5.h"
#include "split/keys/row_classes.h"
#include "split/methods/split_method.h"
#include "split/partition/partition.h"
#include "split/permutation.h"
#include "split/text/text_keys.h"

namespace cleave::core {
namespace {

/// Rows by some other bits of their hash. A heavy key shows as a heavy pile.
constexpr std::size_t pile_count = 4096;

bool spells_null(std::string_view key) { return (key.empty() || !is_digit(key.front())) && is_null_word(key); }

struct HashCounts {
  std::vector<std::uint64_t> sizes;
  std::vector<std::uint64_t> piles;
  std::uint64_t null_rows = 0;
};

/// Hashes keys on one thread. A hash has 60 bits, and the bit above them says that the key spells null.
class KeyHashes {
 public:
  static constexpr std::uint64_t null_bit = std::uint64_t{1} << 60;

  KeyHashes(Schema schema, const std::string& salt)
      : schema_(std::move(schema)), prefix_(Buffer::copy_of(salt + '\x1F')) {}

  Array<std::uint64_t> of(std::span<const Values> columns) {
    Array<std::uint64_t> hashes(columns.front().size());
    const bool is_one_text = schema_.size() == 1 && schema_[0].type.kind == Type::text && columns[0].nulls.empty();
    for (std::size_t first = 0; first < hashes.size(); first += batch) {
      const std::size_t count = std::min(batch, hashes.size() - first);
      if (!is_one_text || !copy_keys({&columns[0].texts[first], count})) spell_keys(columns, first, count);
      md5_prefixes({keys_.data(), count}, &hashes[first]);
      for (std::size_t i = 0; i < count; ++i) hashes[first + i] |= are_null_[i] ? null_bit : 0;
    }
    return hashes;
  }

 private:
  /// So few that their texts stay in the first cache.
  static constexpr std::size_t batch = 256;

  /// False if some text may not be its own key text.
  bool copy_keys(std::span<const std::string_view> texts) {
    if (texts.front().find('.') != std::string_view::npos) return false;
    std::size_t size = texts.size() * prefix_.size();
    for (const std::string_view text : texts) size += text.size();
    bytes_.resize(size);
    const std::string_view prefix = prefix_.view();
    char* out = bytes_.data();
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const std::string_view text = texts[i];
      if (text == "-0") return false;
      copy_padded<16>(out, prefix.data(), prefix.size());
      copy_padded<32>(out + prefix.size(), text.data(), text.size());
      keys_[i] = {out, prefix.size() + text.size()};
      are_null_[i] = spells_null(text);
      out += prefix.size() + text.size();
    }
    return view_of(bytes_).find('.') == std::string_view::npos;
  }

  void spell_keys(std::span<const Values> columns, std::size_t first, std::size_t count) {
    std::array<std::size_t, batch + 1> starts{};
    are_null_.fill(false);
    bytes_.clear();
    for (std::size_t i = 0; i < count; ++i) {
      copy_padded(bytes_.extend(prefix_.size()), prefix_.data(), prefix_.size());
      for (std::size_t column = 0; column < columns.size(); ++column) {
        if (column > 0) bytes_.push_back('\x1F');
        const std::size_t start = bytes_.size();
        append_key_text(schema_[column].type, columns[column], first + i, bytes_);
        are_null_[i] |= spells_null(view_of(bytes_).substr(start));
      }
      starts[i + 1] = bytes_.size();
    }
    for (std::size_t i = 0; i < count; ++i) keys_[i] = {&bytes_[starts[i]], starts[i + 1] - starts[i]};
  }

  Schema schema_;
  Buffer prefix_;
  /// A batch of keys, each after the prefix.
  Array<char> bytes_;
  std::array<std::string_view, batch> keys_;
  std::array<bool, batch> are_null_{};
};

struct HashRows {
  static constexpr std::string_view name = "split.hash";
  KeyFrame keys;
  std::string salt;
  std::vector<std::uint64_t> ends;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return keys.needs(chunk); }

  HashCounts map(Work& work, std::size_t chunk, const Block& inputs) const {
    Array<std::uint64_t> hashes = hashes_of(inputs);
    HashCounts counts{std::vector<std::uint64_t>(ends.size() + 1), std::vector<std::uint64_t>(pile_count)};
    std::uint64_t null_rows = 0;
    for (std::uint64_t& hash : hashes) {
      null_rows += hash / KeyHashes::null_bit;
      hash %= KeyHashes::null_bit;
      ++counts.piles[hash % pile_count];
    }
    counts.null_rows = null_rows;
    Array<std::uint32_t> buckets(hashes.size());
    find_parts(ends, hashes, buckets.data());
    if (counts.sizes.size() <= few_numbers) {
      std::copy_n(count_few_numbers(buckets).begin(), counts.sizes.size(), counts.sizes.begin());
    } else {
      for (const std::uint32_t bucket : buckets) ++counts.sizes[bucket];
    }
    work.put(set, chunk, {encode_ids(buckets, static_cast<std::uint32_t>(ends.size()))}, keys.keep);
    return counts;
  }

  Array<std::uint64_t> hashes_of(const Block& inputs) const {
    Factors factors = inputs.size() == 1 ? factor(inputs.front()) : Factors{decode(inputs.front()), {}};
    std::vector<Values> columns;
    columns.push_back(std::move(factors.values));
    while (columns.size() < inputs.size()) columns.push_back(decode(inputs[columns.size()]));
    Array<std::uint64_t> by_value = KeyHashes(keys.schema(), salt).of(columns);
    if (factors.choices.empty()) return by_value;
    Array<std::uint64_t> by_row(factors.choices.size());
    std::ranges::transform(factors.choices, by_row.begin(), [&](std::uint32_t choice) { return by_value[choice]; });
    return by_row;
  }

  static void reduce(HashCounts& left, const HashCounts& right) {
    std::ranges::transform(left.sizes, right.sizes, left.sizes.begin(), std::plus());
    std::ranges::transform(left.piles, right.piles, left.piles.begin(), std::plus());
    left.null_rows += right.null_rows;
  }
};

void warn_of_skew(Observer& observer, const HashCounts& counts, const Shares& ratios, std::uint64_t all_rows) {
  if (counts.null_rows > 0) {
    observer.warn(cat("the hash key is null, or spells it (as NA does), in ", count_of(counts.null_rows, "row"),
                      ", and such rows stay together"));
  }
  const auto rows = static_cast<double>(all_rows);
  const double usual_pile = rows / pile_count;
  // The piles' spread estimates the sum of the keys' squared sizes, which gives the variance of a part's size.
  double spread = 0;
  for (const std::uint64_t pile : counts.piles) spread += std::pow(static_cast<double>(pile) - usual_pile, 2);
  const double heaviest = static_cast<double>(std::ranges::max(counts.piles)) - usual_pile;
  bool outweighed = false;
  bool skewed = false;
  for (std::size_t part = 0; part < counts.sizes.size(); ++part) {
    const double ratio = static_cast<double>(ratios.weights[part]) / static_cast<double>(ratios.total);
    const double deviations =
        std::abs(static_cast<double>(counts.sizes[part]) - rows * ratio) / std::sqrt(spread * ratio * (1 - ratio));
    outweighed |= heaviest > std::max(rows * ratio, 6 * std::sqrt(usual_pile) + 2);
    skewed |= rows * ratio >= 10 && deviations > (counts.sizes.size() <= 10 ? 4.5 : 8);
  }
  if (outweighed)
    observer.warn(cat("one hash key has about ", count_of(std::llround(heaviest), "row"), ", which outweighs a part"));
  if (skewed && !outweighed)
    observer.warn(
        cat("the parts are implausibly far from their ratios; if this table came from a hash split, give another ",
            option("seed")));
}

/// By the MD5 of `salt` and the key, as docs/splitting.md defines.
Assignment hash_rows(Job& job, const KeyFrame& keys, const std::string& salt, const Shares& ratios) {
  job.stage("hashing");
  HashRows task{keys, salt, ends_of(ratios.weights), job.new_set()};
  task.ends.pop_back();
  for (std::uint64_t& end : task.ends) end = static_cast<std::uint64_t>((Wide{end} << 60) / ratios.total);
  FrameInfo buckets = keys.numbers(task.set);
  HashCounts counts = run(job, std::move(task), keys.frame.homes);
  if (!counts.sizes.empty()) warn_of_skew(job.observer(), counts, ratios, buckets.layout.rows());
  counts.sizes.resize(ratios.weights.size());
  return Assignment::stored(std::move(buckets), std::move(counts.sizes));
}

/// `Base` is SplitMethod or PartitionMethod.
template <class Base>
class HashingMethod : public Base {
 public:
  std::string_view name() const override { return "hash"; }
  bool uses_seed() const override { return true; }
  void add_keys(std::span<const std::string> table, std::vector<KeyColumn>& keys) const override {
    add_key_columns(table, columns_, !normalize_, keys);
  }
  void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const override {
    checks.add_group(in_parts(name(), columns_));
  }

 protected:
  void declare_key(OptionSet& options) {
    options.columns(name(), columns_, "by the key alone, so a row keeps its part when the table changes");
  }

  /// Only their types tell text, which may be normalised, from numbers, whose signs and points must stay.
  KeyFrame key(Job& job, const Keys& keys) const {
    return compared_keys(job, keys.find(columns_, !normalize_), normalize_);
  }

  std::vector<std::string> columns_;
  bool normalize_ = false;
};

class HashMethod final : public HashingMethod<SplitMethod> {
 public:
  void declare(OptionSet& options, SplitSpec& spec) override {
    declare_key(options);
    options.finally([this, &spec] {
      normalize_ = spec.normalize;
      if (columns_.empty() || spec.sizes.shares()) return;
      fail_usage(option("hash"), " cannot give exact counts, since each key falls by itself; give ratios, or use ",
                 option("group"));
    });
  }

  Assigner assigner(Job& job, const Keys& keys, const SplitSpec& spec) const override {
    return {
        [&job, columns = key(job, keys), ratios = *spec.sizes.shares()](std::uint64_t seed) {
          return BucketAssignment{hash_rows(job, columns, std::to_string(seed), ratios)};
        },
        cat("no key falls into it; give another ", option("seed"), ", above all if this table came from a hash split")};
  }
};

class HashPartition final : public HashingMethod<PartitionMethod> {
 public:
  bool makes_all_parts() const override { return true; }
  void declare(OptionSet& options, PartitionSpec& /*spec*/) override {
    declare_key(options);
    options.needs({name()}, "parts");
  }

  Plan plan(Job& job, const Keys& keys, const PartitionSpec& spec) const override {
    const Shares equal = *Sizes::equal(spec.parts).shares();
    return Plan::one_pass(hash_rows(job, key(job, keys), cat("p", spec.seed), equal), spec.names_for(spec.parts));
  }
};

}  // namespace

std::unique_ptr<SplitMethod> hash_method() { return std::make_unique<HashMethod>(); }
std::shared_ptr<PartitionMethod> hash_partition() { return std::make_shared<HashPartition>(); }

}  // namespace cleave::core
