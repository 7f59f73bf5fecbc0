#include "io/formats/arrow/pages/snappy_stream.h"

namespace cleave::core {
namespace {

class SnappyStream final : public Stream {
 public:
  SnappyStream(std::unique_ptr<Stream> source, std::function<void(const char*)> fail_damaged)
      : source_(std::move(source)), fail_damaged_(std::move(fail_damaged)) {}

  std::size_t read(std::span<char> into) override {
    if (handed_ == end_) inflate_some();
    const std::size_t count = std::min(into.size(), end_ - handed_);
    std::memcpy(into.data(), &ring_[handed_ % ring_size], count);
    handed_ += count;
    return count;
  }

 private:
  static constexpr std::size_t ring_size = std::size_t{4} << 20;
  static constexpr std::size_t step = std::size_t{128} << 10;
  static constexpr std::size_t longest_head = 5;

  /// Stops at a multiple of the step, so that what it makes does not wrap around.
  void inflate_some() {
    if (!std::exchange(has_begun_, true)) {
      while (has_input(1) && (input_[next_++] & 0x80) != 0) {
      }
    }
    const std::size_t stop = (end_ / step + 1) * step;
    while (end_ < stop && (left_ > 0 || start_element())) {
      char* to = &ring_[end_ % ring_size];
      std::size_t count = std::min(left_, stop - end_);
      if (distance_ == 0) {
        if (!has_input(1)) fail_damaged_("a page is cut off");
        count = std::min(count, input_.size() - next_);
        count <= 16 && end_ + 16 <= stop ? std::memcpy(to, &input_[next_], 16) : std::memcpy(to, &input_[next_], count);
        next_ += count;
      } else if (const std::size_t from = (end_ - distance_) % ring_size;
                 distance_ >= count && from + count <= ring_size) {
        std::memmove(to, &ring_[from], count);
      } else {
        for (std::size_t i = 0; i < count; ++i) to[i] = ring_[(from + i) % ring_size];
      }
      end_ += count;
      left_ -= count;
    }
  }

  /// False at the end.
  bool start_element() {
    if (!has_input(longest_head) && next_ == input_.size()) return false;
    const auto tag = static_cast<std::uint8_t>(input_[next_++]);
    const std::size_t kind = tag & 3;
    const std::size_t extra = kind == 0 ? std::max(tag >> 2, 59) - 59 : kind == 3 ? 4 : kind;
    if (extra > input_.size() - next_) fail_damaged_("a page is cut off");
    const std::size_t number = load_unaligned<std::uint32_t>(&input_[next_]) & ((std::uint64_t{1} << 8 * extra) - 1);
    next_ += extra;
    left_ = kind == 1 ? 4 + (tag >> 2 & 7) : 1 + (kind == 0 && extra > 0 ? number : tag >> 2);
    distance_ = kind == 0 ? 0 : kind == 1 ? number + (tag >> 5 << 8) : number;
    if (kind != 0 && (distance_ == 0 || distance_ > std::min(end_, ring_size - step)))
      fail_damaged_("a page's Snappy data reaches too far back");
    return true;
  }

  bool has_input(std::size_t count) {
    if (input_.size() - next_ >= count) return true;
    const std::size_t kept = input_.size() - next_;
    input_.reserve(step);
    std::memmove(input_.data(), input_.data() + std::exchange(next_, 0), kept);
    input_.resize(kept + source_->fill({input_.data() + kept, step - kept}));
    return input_.size() >= count;
  }

  std::unique_ptr<Stream> source_;
  std::function<void(const char*)> fail_damaged_;
  Array<char> input_;
  std::size_t next_ = 0;
  bool has_begun_ = false;
  /// Of the element under way. A literal has no distance.
  std::size_t left_ = 0;
  std::size_t distance_ = 0;
  /// Both count all output, and index the ring modulo its size.
  Array<char> ring_{ring_size};
  std::size_t handed_ = 0;
  std::size_t end_ = 0;
};

}  // namespace

std::unique_ptr<Stream> inflate_snappy(std::unique_ptr<Stream> source, std::function<void(const char*)> fail_damaged) {
  return std::make_unique<SnappyStream>(std::move(source), std::move(fail_damaged));
}

}  // namespace cleave::core
