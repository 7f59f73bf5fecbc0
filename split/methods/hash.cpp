// Rows placed by the hash of their key alone, in a split and in a partition.

#include <openssl/md5.h>
#include <cmath>

#include "base/random.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "frame/values.h"
#include "io/text/cell.h"
#include "mrtask/runtime/task.h"
#include "split/audit/audit.h"
#include "split/keys/key_text.h"
#include "split/methods/split_method.h"
#include "split/partition/partition.h"
#include "split/permutation.h"
#include "split/text/text_keys.h"

namespace cleave::core {
namespace {

/// Rows by some other bits of their hash. A heavy key shows as a heavy pile.
constexpr std::size_t pile_count = 4096;

struct HashCounts {
  std::vector<std::uint64_t> sizes;
  std::vector<std::uint64_t> piles;
  std::uint64_t null_rows = 0;
};

/// The first 15 hex digits.
std::uint64_t md5_prefix(std::string_view text) {
  std::array<unsigned char, MD5_DIGEST_LENGTH> digest{};
  MD5(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return __builtin_bswap64(load_unaligned<std::uint64_t>(digest.data())) >> 4;
}

struct HashRows {
  static constexpr std::string_view name = "split.hash";
  KeyFrame keys;
  std::string salt;
  std::vector<std::uint64_t> ends;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return keys.needs(chunk); }
  HashCounts map(Work& work, std::size_t chunk, const Block& inputs) const {
    Factors factors = inputs.size() == 1 ? factor(inputs.front()) : Factors{decode(inputs.front()), {}};
    std::vector<Values> columns;
    columns.push_back(std::move(factors.values));
    while (columns.size() < inputs.size()) columns.push_back(decode(inputs[columns.size()]));

    Array<std::uint64_t> hashes(columns.front().size());
    Array<std::uint8_t> nulls(hashes.size(), 0);
    Array<char> text{std::span<const char>(salt)};
    for (std::size_t key = 0; key < hashes.size(); ++key) {
      text.resize(salt.size());
      for (std::size_t i = 0; i < columns.size(); ++i) {
        text.push_back('\x1F');
        const std::size_t start = text.size();
        append_key_text(keys.field(i).type, columns[i], key, text);
        if ((text.size() == start || text[start] > '9' || text[start] < '0') &&
            is_null_word(view_of(text).substr(start)))
          nulls[key] = 1;
      }
      hashes[key] = md5_prefix(view_of(text));
    }
    Array<std::uint32_t> parts(hashes.size());
    find_parts(ends, hashes, parts.data());

    HashCounts counts{std::vector<std::uint64_t>(ends.size() + 1), std::vector<std::uint64_t>(pile_count)};
    Array<std::uint32_t> buckets(rows_of(inputs.front()));
    for (std::size_t row = 0; row < buckets.size(); ++row) {
      const std::size_t key = factors.choices.empty() ? row : factors.choices[row];
      ++counts.sizes[buckets[row] = parts[key]];
      ++counts.piles[hashes[key] % pile_count];
      counts.null_rows += nulls[key];
    }
    work.put(set, chunk, {encode_ids(buckets, static_cast<std::uint32_t>(ends.size()))}, keys.keep);
    return counts;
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
