#include "io/formats/arrow/pages/group_parts.h"

#include <list>
#include <set>

#include "base/hash.h"
#include "base/random.h"
#include "io/formats/arrow/pages/leaf_reader.h"
#include "mrtask/cluster/protocol.h"

namespace cleave::core {
namespace {

/// From this row on, each row takes so many more bytes.
using Slopes = std::map<std::uint64_t, double>;

/// Texts and binaries may be of any size, so their pages' headers are asked where the bytes are.
void add_pages(const InputBytes& file, const LeafPages& stored, std::uint64_t rows, Slopes& slopes) {
  PageReader pages(stored.codec, stored.start);
  pages.use(file);
  const auto row_at = [&](std::uint64_t entry) {
    return static_cast<std::uint64_t>(Wide{entry} * rows / stored.entries);
  };
  double coded_bytes = 0;
  for (std::uint64_t entry = 0; entry < stored.entries;) {
    const PageHeader& header = pages.next_page();
    if (header.type == PageType::dictionary) coded_bytes = header.plain_bytes / std::max(1.0, 1.0 * header.entries);
    if (header.type != PageType::data && header.type != PageType::data_v2) continue;
    const std::uint64_t first = row_at(std::exchange(entry, entry + header.entries));
    const std::uint64_t end = std::max(row_at(entry), first + 1);
    const double bytes = header.encoding == PageEncoding::plain ? header.plain_bytes : coded_bytes * header.entries;
    slopes[first] += bytes / static_cast<double>(end - first);
    slopes[end] -= bytes / static_cast<double>(end - first);
  }
}

/// A reader, with the parts that it read on the way to another.
struct LeafCursor {
  LeafCursor(const LeafPages& pages, std::shared_ptr<Spill> spill, std::size_t first)
      : reader(pages, std::move(spill)), next(first) {}

  Mutex mutex;
  LeafReader reader GUARDED_BY(mutex);
  bool has_begun GUARDED_BY(mutex) = false;
  std::size_t next GUARDED_BY(mutex);
  std::map<std::size_t, LeafRows> passed GUARDED_BY(mutex);
  std::exception_ptr failure GUARDED_BY(mutex);
};

/// A job's cursors on one node. Threads ask for neighbouring parts in nearly their order, or work far apart.
class Cursors {
 public:
  explicit Cursors(unsigned threads) : reach_(2 * threads + 2) {}

  /// The cursor that will have the part. `parts` are those of its group.
  std::shared_ptr<LeafCursor> claim(const Work& work, const Input& file, const LeafPages& pages, Range parts,
                                    std::size_t part) {
    const Lock lock(mutex_);
    const std::pair key(file.id, parts.begin);
    const auto known = std::ranges::find(groups_, key, &Group::key);
    known == groups_.end() ? static_cast<void>(groups_.push_front({key, {}}))
                           : groups_.splice(groups_.begin(), groups_, known);
    if (groups_.size() > reach_) groups_.pop_back();

    std::vector<Claims>& all = groups_.front().by_start[pages.start];
    auto own = std::ranges::find_if(all, [&](const Claims& each) { return each.unasked.contains(part); });
    if (own == all.end())
      own = std::ranges::find_if(all, [&](const Claims& each) { return part - each.end <= reach_; });
    if (own == all.end()) {
      if (all.size() >= reach_ / 2) all.erase(all.begin());
      const std::size_t first = part - parts.begin <= reach_ ? parts.begin : part;
      own = all.insert(all.end(), {std::make_shared<LeafCursor>(pages, work.spill(), first), first, {}});
    }
    while (own->end <= part) own->unasked.insert(own->end++);
    own->unasked.erase(part);
    std::shared_ptr<LeafCursor> cursor = own->cursor;
    if (own->end == parts.end && own->unasked.empty()) all.erase(own);
    return cursor;
  }

 private:
  struct Claims {
    std::shared_ptr<LeafCursor> cursor;
    /// The cursor will get this far, past some parts for which no one has asked yet.
    std::size_t end;
    std::set<std::size_t> unasked;
  };
  struct Group {
    std::pair<std::uint64_t, std::uint64_t> key;
    std::map<std::uint64_t, std::vector<Claims>> by_start;
  };

  const std::size_t reach_;
  Mutex mutex_;
  /// The one that was last used comes first.
  std::list<Group> groups_ GUARDED_BY(mutex_);
};

}  // namespace

std::vector<RowGroup> cut_group(const InputBytes& file, const RowGroup& group, std::span<const LeafPages> leaves,
                                std::uint64_t bytes) {
  const std::uint64_t rows = group.rows.value();
  Slopes slopes{{0, 0}, {rows, 0}};
  for (const LeafPages& stored : leaves) {
    if (stored.leaf.width == 0 && stored.bytes > bytes && stored.entries > 0) {
      add_pages(file, stored, rows, slopes);
    } else {
      slopes[0] += static_cast<double>(stored.bytes) / static_cast<double>(rows);
    }
  }
  std::vector<RowGroup> parts;
  double slope = 0;
  double room = 0;
  for (auto from = slopes.begin(); from->first < rows; ++from) {
    slope += from->second;
    for (std::uint64_t row = from->first, end = std::next(from)->first; row < end;) {
      if (room <= 0) {
        parts.push_back({.number = group.number, .rows = 0, .bytes = bytes, .first_row = row});
        room = static_cast<double>(bytes);
      }
      const double row_bytes = std::max(slope, 1.0);
      const std::uint64_t count = std::min(end - row, static_cast<std::uint64_t>(room / row_bytes) + 1);
      *parts.back().rows += count;
      room -= static_cast<double>(count) * row_bytes;
      row += count;
    }
  }
  return parts;
}

LeafRows read_leaf(const Work& work, const InputBytes& file, std::span<const RowGroup> groups, std::size_t index,
                   const LeafPages& pages) {
  if (!groups[index].first_row) return LeafReader(pages, work.spill()).read(file, groups[index].rows.value(), true);
  const auto same = std::ranges::equal_range(groups, groups[index].number, {}, &RowGroup::number);
  const Range parts{static_cast<std::uint64_t>(same.begin() - groups.begin()),
                    static_cast<std::uint64_t>(same.end() - groups.begin())};
  static const std::uint64_t key = hash_bytes("parquet.cursors");
  const std::shared_ptr<LeafCursor> cursor =
      work.state<Cursors>(key, work.threads())->claim(work, file.input(), pages, parts, index);

  LeafCursor& own = *cursor;
  const Lock lock(own.mutex);
  if (own.failure) std::rethrow_exception(own.failure);
  try {
    if (!std::exchange(own.has_begun, true)) own.reader.skip(file, *groups[own.next].first_row);
    for (; own.next <= index; ++own.next) {
      work.throw_if_cancelled();
      own.passed[own.next] = own.reader.read(file, *groups[own.next].rows, own.next + 1 == parts.end);
    }
  } catch (...) {
    own.failure = std::current_exception();
    throw;
  }
  return std::move(own.passed.extract(index).mapped());
}

}  // namespace cleave::core
