#include "mrtask/runtime/local_ref.h"

#include <map>

#include "base/assert.h"
#include "base/hash.h"
#include "base/mutex.h"
#include "base/text.h"

namespace cleave::core {
namespace {

Mutex mutex;
std::map<std::uint64_t, const void*> objects GUARDED_BY(mutex);

}  // namespace

LocalRef::LocalRef(const void* object) : token_(unique_number()) {
  const Lock lock(mutex);
  CLEAVE_ASSERT(object != nullptr && !objects.contains(token_));
  objects[token_] = object;
}

LocalRef::~LocalRef() {
  const Lock lock(mutex);
  objects.erase(token_);
}

const void* LocalRef::find(std::uint64_t token) {
  const Lock lock(mutex);
  const auto found = objects.find(token);
  if (found == objects.end()) fail("a task asked for an object of another process");
  return found->second;
}

}  // namespace cleave::core
