#include "mrtask/runtime/erased_task.h"

#include <cassert>
#include <map>
#include <mutex>

#include "base/text.h"

namespace cleave::core {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, TaskMaker, std::less<>> makers;
};

Registry& registry() {
  static Registry tasks;
  return tasks;
}

}  // namespace

bool register_task(std::string_view name, TaskMaker maker) noexcept {
  const std::lock_guard lock(registry().mutex);
  [[maybe_unused]] const bool added = registry().makers.emplace(name, maker).second;
  assert(added && "two tasks have one name");
  return true;
}

std::unique_ptr<ErasedTask> make_task(const std::string& name, const Message& fields) {
  std::unique_lock lock(registry().mutex);
  const auto found = registry().makers.find(name);
  if (found == registry().makers.end()) fail("this node has no task ", quote(name));
  const TaskMaker maker = found->second;
  lock.unlock();
  return maker(fields);
}

}  // namespace cleave::core
