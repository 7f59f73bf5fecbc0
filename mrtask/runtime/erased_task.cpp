#include "mrtask/runtime/erased_task.h"

#include "base/text.h"

namespace cleave::core {
namespace {

struct Registry {
  Mutex mutex;
  std::map<std::string, TaskMaker, std::less<>> makers GUARDED_BY(mutex);
};

Registry& registry() {
  static Registry tasks;
  return tasks;
}

}  // namespace

Partial make_partial(void* result, void (*destroy)(void*)) { return {result, destroy}; }

bool register_task(std::string_view name, TaskMaker maker) noexcept {
  Registry& tasks = registry();
  const Lock lock(tasks.mutex);
  CLEAVE_ASSERT(!tasks.makers.contains(name));
  tasks.makers.emplace(name, maker);
  return true;
}

std::unique_ptr<ErasedTask> make_task(const std::string& name, const Message& fields) {
  Registry& tasks = registry();
  Lock lock(tasks.mutex);
  const auto found = tasks.makers.find(name);
  if (found == tasks.makers.end()) fail("this node has no task ", quote(name));
  const TaskMaker maker = found->second;
  lock.unlock();
  return maker(fields);
}

}  // namespace cleave::core
