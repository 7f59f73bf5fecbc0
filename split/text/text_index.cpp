#include "split/text/text_index.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "base/hash.h"
#include "base/radix_sort.h"
#include "base/random.h"
#include "split/text/fingerprint.h"
#include "split/text/shingler.h"

namespace cleave::core {
namespace {

/// A Bloom filter that keeps the bits of a hash in one word. It is wrong for about one absent hash in a hundred.
class HashFilter {
 public:
  explicit HashFilter(std::size_t hashes = 0) : words_(hashes / 4 + 1, 0) {}

  void add(std::uint64_t hash) { words_[word_of(hash)] |= bits_of(hash); }
  bool may_have(std::uint64_t hash) const { return (words_[word_of(hash)] & bits_of(hash)) == bits_of(hash); }
  std::size_t size() const { return words_.size(); }
  std::size_t word_of(std::uint64_t hash) const { return below(hash, words_.size()); }

 private:
  static std::uint64_t bits_of(std::uint64_t hash) {
    constexpr std::uint64_t one = 1;
    return one << (hash & 63) | one << (hash >> 6 & 63) | one << (hash >> 12 & 63);
  }

  Array<std::uint64_t> words_;
};

/// Values by 64-bit hashes, where most searches find nothing.
template <class Value>
class HashIndex {
 public:
  struct Entry {
    std::uint64_t hash;
    Value value;
  };

  HashIndex() = default;
  explicit HashIndex(Array<Entry> entries)
      : entries_(std::move(entries)), filter_(entries_.size()), starts_(filter_.size() + 1, 0) {
    radix_sort(entries_, [this](const Entry& entry) { return filter_.word_of(entry.hash); });
    for (const Entry& entry : entries_) {
      filter_.add(entry.hash);
      ++starts_[filter_.word_of(entry.hash) + 1];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::size_t slot = 0; slot < filter_.size(); ++slot)
      std::ranges::sort(in_slot(entries_, slot), {}, &Entry::hash);
  }

  std::span<const Entry> find(std::uint64_t hash) const {
    if (!filter_.may_have(hash)) return {};
    return std::ranges::equal_range(in_slot(entries_, filter_.word_of(hash)), hash, {}, &Entry::hash);
  }
  std::uint64_t memory() const { return entries_.capacity_bytes() + 2 * starts_.capacity_bytes(); }

 private:
  auto in_slot(auto& entries, std::size_t slot) const {
    return std::span(entries.data() + starts_[slot], entries.data() + starts_[slot + 1]);
  }

  Array<Entry> entries_;
  HashFilter filter_;
  /// The first entry of each word of the filter, and then their count.
  Array<std::uint64_t> starts_;
};

class SimilarIndex final : public TextIndex {
 public:
  SimilarIndex(const KeyTable& texts, const Similarity& similarity) : texts_(texts), similarity_(similarity) {
    Shingler shingler(similarity.shingling);
    Array<std::uint64_t> votes;
    const Array<std::uint32_t> sample = CommonShingles::sample_of(texts.size());
    for (const std::uint32_t text : sample) CommonShingles::vote(shingler, texts.key(text), votes);
    common_ = CommonShingles::of_votes(std::move(votes), sample.size());

    Fingerprinter fingerprint_of(similarity, common_);
    Array<Bands::Entry> entries;
    for (std::uint32_t text = 0; text < texts.size(); ++text) {
      const Fingerprint fingerprint = fingerprint_of(texts.key(text));
      for (const std::uint64_t key : fingerprint.band_keys) entries.push_back({key, text});
      sketch_words_.append(fingerprint.sketch.words);
      sketches_.push_back(fingerprint.sketch);
    }
    for (const std::uint64_t* words = sketch_words_.data(); Sketch& sketch : sketches_) {
      sketch.words = {words, sketch.words.size()};
      words += sketch.words.size();
    }
    bands_ = Bands(std::move(entries));
  }

  std::unique_ptr<Matcher> matcher() const override { return std::make_unique<SimilarMatcher>(*this); }
  std::uint64_t memory() const override {
    return bands_.memory() + sketch_words_.capacity_bytes() + sketches_.capacity_bytes();
  }

 private:
  using Bands = HashIndex<std::uint32_t>;

  class SimilarMatcher final : public Matcher {
   public:
    explicit SimilarMatcher(const SimilarIndex& index)
        : index_(index),
          fingerprint_of_(index.similarity_, index.common_),
          shingles_(index.similarity_.shingling),
          last_seen_(index.texts_.size(), 0) {}

    bool matches(std::string_view text) override {
      ++searches_;
      const Fingerprint fingerprint = fingerprint_of_(text);
      // Every text meets the hosts of its bands, and a host meets their guests too.
      return std::ranges::any_of(fingerprint.band_keys, [&](std::uint64_t key) {
        return matches_under(key ^ 1, text, fingerprint.sketch) ||
               (!Fingerprint::is_guest(key) && matches_under(key, text, fingerprint.sketch));
      });
    }

   private:
    bool matches_under(std::uint64_t key, std::string_view text, const Sketch& sketch) {
      const Jaccard& threshold = index_.similarity_.threshold;
      return std::ranges::any_of(index_.bands_.find(key), [&](const Bands::Entry& entry) {
        const Sketch& other = index_.sketches_[entry.value];
        if (std::exchange(last_seen_[entry.value], searches_) == searches_ ||
            !sketch.may_be_similar(other, threshold.value()))
          return false;
        if (std::exchange(held_, searches_) != searches_) shingles_.hold(text);
        const std::uint32_t shared = shingles_.shared_with(index_.texts_.key(entry.value));
        return Jaccard::of_sizes(sketch.shingles, other.shingles, shared).reaches(threshold);
      });
    }

    const SimilarIndex& index_;
    Fingerprinter fingerprint_of_;
    ShingleSet shingles_;
    /// The search whose text `shingles_` holds.
    std::uint32_t held_ = 0;
    /// For each text of the index, the last search that it was a candidate in.
    Array<std::uint32_t> last_seen_;
    std::uint32_t searches_ = 0;
  };

  const KeyTable& texts_;
  Similarity similarity_;
  CommonShingles common_;
  Bands bands_;
  Array<std::uint64_t> sketch_words_;
  Array<Sketch> sketches_;
};

class OverlapIndex final : public TextIndex {
 public:
  OverlapIndex(const KeyTable& texts, std::uint32_t words) : shingling_{true, words} {
    Shingler shingler(shingling_);
    Array<Runs::Entry> entries;
    for (std::size_t id = 0; id < texts.size(); ++id) {
      const std::string_view text = texts.key(id);
      for (std::size_t i = 0, count = shingler.find_words(text); i < count; ++i)
        entries.push_back({hash_bytes(shingler.words_of(text, i)), shingler.words_of(text, i)});
    }
    samples_ = HashFilter(entries.size());
    for (const Runs::Entry& entry : entries) samples_.add(hash_sample(entry.value));
    runs_ = Runs(std::move(entries));
  }

  std::unique_ptr<Matcher> matcher() const override { return std::make_unique<OverlapMatcher>(*this); }
  std::uint64_t memory() const override { return runs_.memory() + samples_.size() * sizeof(std::uint64_t); }

 private:
  using Runs = HashIndex<std::string_view>;

  /// Of the two ends and the middle of a run. That rules out most runs, in a third of the time of hashing them whole.
  static std::uint64_t hash_sample(std::string_view run) {
    if (run.size() < 8) return hash_bytes(run);
    const auto at = [&](std::size_t offset) { return load_unaligned<std::uint64_t>(run.data() + offset); };
    const std::size_t last = run.size() - 8;
    return mix(at(0) * 0x9E3779B97F4A7C15 + std::rotl(at(last), 32) + (at(last / 2) ^ last) * 0xD6E8FEB86659FD93);
  }

  class OverlapMatcher final : public Matcher {
   public:
    explicit OverlapMatcher(const OverlapIndex& index) : index_(index), shingler_(index.shingling_) {}

    bool matches(std::string_view text) override {
      for (std::size_t i = 0, count = shingler_.find_words(text); i < count; ++i) {
        const std::string_view run = shingler_.words_of(text, i);
        if (!index_.samples_.may_have(hash_sample(run))) continue;
        if (std::ranges::any_of(index_.runs_.find(hash_bytes(run)),
                                [&](const auto& entry) { return entry.value == run; }))
          return true;
      }
      return false;
    }

   private:
    const OverlapIndex& index_;
    Shingler shingler_;
  };

  Shingling shingling_;
  Runs runs_;
  HashFilter samples_;
};

}  // namespace

std::unique_ptr<TextIndex> TextIndex::of_similar(const KeyTable& texts, const Similarity& similarity) {
  return std::make_unique<SimilarIndex>(texts, similarity);
}

std::unique_ptr<TextIndex> TextIndex::of_overlap(const KeyTable& texts, std::uint32_t words) {
  return std::make_unique<OverlapIndex>(texts, words);
}

}  // namespace cleave::core
