#include "net/link.h"

#include "base/text.h"
#include "cleave/archive.h"

namespace cleave::core {
void Link::send(const Buffer& envelope) {
  CLEAVE_ASSERT(envelope.size() >= sizeof incoming_length_);
  for (std::size_t at = 0; at < envelope.size(); at += largest_payload) {
    outgoing_.push_back(envelope.slice(at, std::min(largest_payload, envelope.size() - at)));
  }
  fill_window();
}

void Link::heartbeat() {
  gap_reported_ = false;
  emit(PacketKind::heartbeat, first_outgoing_ + sent_);
}

std::optional<Buffer> Link::accept(const PacketHeader& header, std::string_view payload) {
  Reader::require(header.kind <= PacketKind::goodbye && header.acknowledged <= first_outgoing_ + sent_);
  acknowledge(header.acknowledged);
  if (header.kind == PacketKind::nack) {
    for (std::size_t i = 0; i < sent_; ++i) emit(PacketKind::data, first_outgoing_ + i, outgoing_[i].view());
  }
  fill_window();
  if (header.sequence > expected_ && !std::exchange(gap_reported_, true)) emit(PacketKind::nack, 0);
  if (header.kind != PacketKind::data || header.sequence != expected_) return std::nullopt;
  ++expected_;
  gap_reported_ = false;
  bytes_to_acknowledge_ += payload.size();
  if (bytes_to_acknowledge_ >= window / 8) heartbeat();
  return assemble(payload);
}

void Link::emit(PacketKind kind, std::uint64_t sequence, std::string_view payload) {
  bytes_to_acknowledge_ = 0;
  emit_({.kind = kind, .sequence = sequence, .acknowledged = expected_}, payload);
}

void Link::acknowledge(std::uint64_t sequence) {
  for (; first_outgoing_ < sequence; ++first_outgoing_, --sent_) {
    CLEAVE_ASSERT(sent_ > 0 && bytes_in_flight_ >= outgoing_.front().size());
    bytes_in_flight_ -= outgoing_.front().size();
    outgoing_.pop_front();
  }
}

void Link::fill_window() {
  CLEAVE_ASSERT(sent_ <= outgoing_.size() && (sent_ == 0) == (bytes_in_flight_ == 0));
  for (; sent_ < outgoing_.size() && bytes_in_flight_ < window; ++sent_) {
    bytes_in_flight_ += outgoing_[sent_].size();
    emit(PacketKind::data, first_outgoing_ + sent_, outgoing_[sent_].view());
  }
}

std::optional<Buffer> Link::assemble(std::string_view payload) {
  if (incoming_.empty()) {
    Reader::require(payload.size() >= sizeof incoming_length_);
    incoming_length_ = load_unaligned<std::uint64_t>(payload.data());
    if (incoming_length_ > largest_envelope)
      fail("a message is larger than the limit of ", size_text(largest_envelope));
    // Memory follows the bytes that really come, and not the length that they claim.
    incoming_.reserve(std::min(incoming_length_, 2 * window));
  }
  Reader::require(payload.size() <= incoming_length_ - incoming_.size());
  incoming_.append(payload);
  if (incoming_.size() < incoming_length_) return std::nullopt;
  return Buffer(std::exchange(incoming_, {}));
}

}  // namespace cleave::core
