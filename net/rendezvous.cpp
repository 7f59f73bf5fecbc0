#include "net/rendezvous.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "base/assert.h"
#include "base/text.h"
#include "net/address.h"

namespace cleave::core {

Rendezvous::~Rendezvous() {
  if (claimed_.is_open()) unlink(path_.c_str());
}

bool Rendezvous::claim() {
  constexpr std::uint64_t longest_address = 300;
  File file(path_, O_RDWR | O_CREAT, path_);
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail_on_file("lock", path_);
    return false;
  }
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0 || status.st_nlink == 0)
    return false;  // Its last owner removed it just now.
  if (const std::uint64_t size = file.stamp().size; size > longest_address || (size > 0 && !address()))
    fail(printable(path_), " is not a rendezvous file, and is left as it is");
  if (ftruncate(file.descriptor(), 0) != 0) fail_on_file("write", path_);
  claimed_ = std::move(file);
  return true;
}

void Rendezvous::publish(const std::string& address) const {
  CLEAVE_ASSERT(claimed_.is_open());
  claimed_.write_at(0, address + "\n");
  fsync(claimed_.descriptor());  // Other machines see it only now.
}

std::optional<std::string> Rendezvous::address() const {
  std::string line;
  if (!std::getline(std::ifstream(path_), line)) return std::nullopt;
  try {
    return Address::parse(trim(line), "").text();
  } catch (const Error&) {
    return std::nullopt;  // The first node may be writing it.
  }
}

}  // namespace cleave::core
