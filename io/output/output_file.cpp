#include "io/output/output_file.h"

namespace cleave::core {
namespace {

constexpr std::size_t most_open_files = 128;
constexpr std::size_t all_buffers = std::size_t{48} << 20;
constexpr std::size_t largest_buffer = std::size_t{64} << 10;

}  // namespace

OutputFile::OutputFile(Destination destination, std::size_t peers)
    : destination_(std::move(destination)),
      buffer_size_(std::min(all_buffers / peers, largest_buffer)),
      stays_open_(peers <= most_open_files) {}

void OutputFile::write(std::string_view bytes) {
  const bool is_large = bytes.size() >= std::min(buffer_size_, largest_buffer / 2);
  if ((is_large || buffer_.size() + bytes.size() > buffer_size_) && !buffer_.empty()) {
    write_through(view_of(buffer_));
    buffer_.clear();
  }
  if (is_large) return write_through(bytes);
  buffer_.reserve(buffer_size_);
  buffer_.append(bytes);
}

void OutputFile::write_through(std::string_view bytes) {
  if (!file_) file_ = file_system_of(destination_.path).create(destination_);
  if (!checksum_) checksum_.emplace();
  checksum_->add(bytes);
  file_->write(bytes);
  bytes_ += bytes.size();
  if (!stays_open_) file_->pause();
}

Written OutputFile::finish() {
  write_through(view_of(std::exchange(buffer_, {})));
  file_->close();
  return {bytes_, std::exchange(checksum_, std::nullopt).value_or(Checksum()).value()};
}

}  // namespace cleave::core
