#include "mrtask/runtime/loan.h"

#include <map>
#include <mutex>

#include "base/hash.h"
#include "base/text.h"

namespace cleave::core {

namespace {

std::mutex mutex;
std::map<std::uint64_t, const void*> loans;

}  // namespace

Loan::Loan(const void* object) : token_(unique_number()) {
  const std::lock_guard lock(mutex);
  loans[token_] = object;
}

Loan::~Loan() {
  const std::lock_guard lock(mutex);
  loans.erase(token_);
}

const void* Loan::find(std::uint64_t token) {
  const std::lock_guard lock(mutex);
  const auto found = loans.find(token);
  if (found == loans.end()) fail("a task asked for an object of another process");
  return found->second;
}

}  // namespace cleave::core
