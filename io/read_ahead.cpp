#include "io/read_ahead.h"

#include <cstring>

#include "base/hash.h"
#include "base/text.h"
#include "mrtask/runtime/background.h"

namespace cleave::core {
namespace {

/// Requests start and end at multiples of this, or at the file's end.
constexpr std::uint64_t unit = mebibyte / 4;
constexpr std::uint64_t largest_request = 4 * mebibyte;
/// To fetch this many bytes in vain costs about as much as one more round trip.
constexpr std::uint64_t widest_gap = 4 * mebibyte;
/// A shorter run may be a look at the file's head.
constexpr std::uint64_t long_run = mebibyte;
constexpr std::size_t most_tracked_runs = 512;
constexpr std::size_t most_files_ahead = 32;
/// Each extent keeps its thread's stack, so tiny ones must count for more than their bytes.
constexpr std::uint64_t least_weight = unit / 2;

std::uint64_t round_up(std::uint64_t size) { return (size + unit - 1) / unit * unit; }

}  // namespace

struct ReadAhead::Source {
  Listed file;
  std::unique_ptr<FileReader> reader;
  /// By their offsets. They do not overlap.
  std::map<std::uint64_t, Extents::iterator> extents{};
  Source* next = nullptr;
  /// Its head is being read, so a run may well end soon.
  bool is_at_head = false;
};

/// The bytes of one request.
struct ReadAhead::Extent {
  Extent(Source& file, std::uint64_t offset, std::uint64_t size)
      : source(file), begin(offset), bytes(size), arrival([this] { receive(); }) {}

  std::uint64_t end() const { return begin + bytes.size(); }
  std::uint64_t weight() const { return std::max<std::uint64_t>(bytes.size(), least_weight); }
  void receive() {
    if (source.reader->read_at(begin, bytes) != bytes.size() || source.reader->stamp() != source.file.stamp)
      fail(printable(source.file.name), " changed while it was being read");
  }

  Source& source;
  std::uint64_t begin;
  Array<char> bytes;
  Background arrival;
};

class ReadAhead::Reader final : public FileReader {
 public:
  Reader(ReadAhead& cache, Source& source) : cache_(cache), source_(source) {}

  std::size_t read_at(std::uint64_t offset, std::span<char> into) const override {
    const std::uint64_t size = source_.file.stamp.size;
    into = into.first(std::min<std::uint64_t>(into.size(), size - std::min(offset, size)));
    for (std::size_t done = 0; done < into.size();)
      done += cache_.read(source_, offset + done,
                          into.subspan(done, std::min<std::uint64_t>(into.size() - done, largest_request)));
    return into.size();
  }
  FileStamp stamp() const override { return source_.file.stamp; }

 private:
  ReadAhead& cache_;
  Source& source_;
};

ReadAhead::ReadAhead(unsigned threads, std::uint64_t memory)
    : threads_(threads),
      window_(std::clamp(memory / 6, 16 * mebibyte, std::clamp(32U * threads, 64U, 256U) * mebibyte)),
      capacity_(window_ + std::min(window_ / 2, 8 * mebibyte * std::max(threads, 2U))) {}

std::shared_ptr<ReadAhead> ReadAhead::of(const Work& work) {
  static const std::uint64_t key = hash_bytes("io.read_ahead");
  return work.state<ReadAhead>(key, work.threads(), work.budget()->limit());
}

std::unique_ptr<FileReader> ReadAhead::open(const Listed& file) {
  const Lock lock(mutex_);
  return std::make_unique<Reader>(*this, source_of(file));
}

void ReadAhead::expect_head(const Listed& file) {
  Extents evicted;
  const Lock lock(mutex_);
  Source& source = source_of(file);
  source.is_at_head = true;
  const std::uint64_t size = file.stamp.size;
  fetch(source, 0, size <= 2 * unit ? size : unit, largest_request, false);
  fetch(source, size - std::min(size, unit / 4), size, largest_request, false);
  evicted = evict(capacity_);
}

void ReadAhead::expect_in_order(const std::vector<Listed>& files) {
  const Lock lock(mutex_);
  Source* before = nullptr;
  for (const Listed& file : files) {
    Source& source = source_of(file);
    source.is_at_head = false;
    if (before != nullptr) before->next = &source;
    before = &source;
  }
}

void ReadAhead::clear() {
  Extents evicted;
  const Lock lock(mutex_);
  evicted = evict(0);
  runs_.clear();
  for (const auto& extent : evicted) {
    if (extent.use_count() == 1) extent->arrival.abandon();
  }
}

std::size_t ReadAhead::read(Source& source, std::uint64_t offset, std::span<char> into) {
  Lock lock(mutex_);
  const Extents needed = fetch(source, offset, offset + into.size(), largest_request, false);
  fetch_ahead(source, offset, into.size());
  Extents evicted = evict(capacity_);
  lock.unlock();
  evicted.clear();  // This may wait for a request to be broken off.
  for (const auto& extent : needed) {
    extent->arrival.wait();
    const std::uint64_t begin = std::max(offset, extent->begin);
    const std::uint64_t end = std::min(offset + into.size(), extent->end());
    std::memcpy(&into[begin - offset], &extent->bytes[begin - extent->begin], end - begin);
  }
  return into.size();
}

ReadAhead::Source& ReadAhead::source_of(const Listed& file) {
  std::shared_ptr<Source>& source = sources_[{file.path, file.stamp.version}];
  if (!source) {
    auto reader = file_system_of(file.path).open_listed(file.path, file.name, file.stamp);
    source = std::make_shared<Source>(Source{file, std::move(reader)});
  }
  return *source;
}

/// Returns the extents that cover a range, after starting those that are missing and marking all as just used.
ReadAhead::Extents ReadAhead::fetch(Source& source, std::uint64_t begin, std::uint64_t end, std::uint64_t request_size,
                                    bool may_overshoot) {
  const std::uint64_t file_size = source.file.stamp.size;
  end = std::min(end, file_size);
  Extents covering;
  for (std::uint64_t offset = begin; offset < end; offset = covering.back()->end()) {
    const auto after = source.extents.upper_bound(offset);
    if (after != source.extents.begin() && (*std::prev(after)->second)->end() > offset) {
      extents_.splice(extents_.end(), extents_, std::prev(after)->second);
    } else {
      const std::uint64_t first = offset / unit * unit;
      const std::uint64_t last = std::min({first + request_size, may_overshoot ? file_size : round_up(end),
                                           after == source.extents.end() ? file_size : after->first});
      extents_.push_back(std::make_shared<Extent>(source, first, last - first));
      source.extents.emplace(first, std::prev(extents_.end()));
      bytes_held_ += extents_.back()->weight();
    }
    covering.push_back(extents_.back());
  }
  return covering;
}

const ReadAhead::Run& ReadAhead::extend_run(const Source& source, std::uint64_t offset, std::uint64_t size) {
  // Threads take neighbouring pieces, and reach them in any order.
  const std::uint64_t near = widest_gap + 2 * size * threads_;
  const auto found = std::find_if(runs_.rbegin(), runs_.rend(), [&](const Run& run) {
    return run.source == &source && offset <= run.end + near && run.end <= offset + near;
  });
  if (found == runs_.rend()) {
    runs_.push_back({&source, offset});
  } else {
    runs_.splice(runs_.end(), runs_, std::prev(found.base()));
  }
  if (runs_.size() > most_tracked_runs) runs_.pop_front();
  Run& run = runs_.back();
  // A look at a file's tail after its head is no sign of a run, so that gap does not count.
  const bool is_tail = offset + size == source.file.stamp.size;
  run.length += offset + size > run.end && !is_tail ? offset + size - run.end : size;
  run.end = std::max(run.end, offset + size);
  run.last_use = bytes_read_ += size;
  return run;
}

void ReadAhead::fetch_ahead(Source& source, std::uint64_t offset, std::uint64_t size) {
  const std::uint64_t length = extend_run(source, offset, size).length;
  const auto is_active = [&, now = bytes_read_](const Run& run) {
    return run.length >= unit && run.end < run.source->file.stamp.size && now - run.last_use < window_ / 4;
  };
  const std::uint64_t share = window_ / std::max<std::uint64_t>(1, std::ranges::count_if(runs_, is_active));
  const std::uint64_t end = offset + size;
  if (length >= unit) {
    const bool is_unsure = length < (source.is_at_head ? widest_gap : long_run);
    const std::uint64_t ahead = std::min(share, is_unsure ? length : 16 * length);
    fetch(source, end, end + ahead, std::clamp(round_up(ahead / 4), unit, largest_request), true);
  }

  // A look at the footer of a large file does not mean that the next file is due.
  const std::uint64_t rest = source.file.stamp.size - end;
  if (source.is_at_head || (length < long_run && source.file.stamp.size > widest_gap)) return;
  std::uint64_t room = share - std::min(share, rest);
  Source* next = source.next;
  for (std::size_t files = 0; next != nullptr && room > 0 && files < most_files_ahead; ++files, next = next->next) {
    fetch(*next, 0, room, largest_request, true);
    room -= std::min(room, next->file.stamp.size);
  }
}

/// The caller drops the result once it has released the lock.
ReadAhead::Extents ReadAhead::evict(std::uint64_t limit) {
  Extents evicted;
  while (bytes_held_ > limit) {
    const Extent& oldest = *extents_.front();
    oldest.source.extents.erase(oldest.begin);
    bytes_held_ -= oldest.weight();
    evicted.splice(evicted.end(), extents_, extents_.begin());
  }
  return evicted;
}

}  // namespace cleave::core
