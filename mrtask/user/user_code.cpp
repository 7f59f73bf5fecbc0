#include "mrtask/user/user_code.h"

#include "cleave/items.h"

namespace cleave::core {
namespace {

struct UserRegistry {
  Mutex mutex;
  /// A null maker marks a name and version that two different tasks claim.
  std::map<std::string, std::map<int, UserCodeMaker>, std::less<>> makers GUARDED_BY(mutex);
};

UserRegistry& user_registry() {
  static UserRegistry tasks;
  return tasks;
}

}  // namespace

void* allocate_items(std::size_t bytes) { return heap_allocate(bytes); }
void free_items(void* data, std::size_t bytes) noexcept { heap_free(data, bytes); }

bool register_user_code(std::string_view name, int version, UserCodeMaker maker) noexcept {
  UserRegistry& tasks = user_registry();
  const Lock lock(tasks.mutex);
  const auto [entry, added] = tasks.makers[std::string(name)].emplace(version, maker);
  if (!added && entry->second != maker) entry->second = nullptr;
  return true;
}

Addresses addresses_of(const Job& job) {
  Addresses addresses;
  for (const Member& member : job.members()) addresses[member.id] = member.address;
  return addresses;
}

std::unique_ptr<UserCode> make_user_code(const UserTaskCall& call, const std::string& node) {
  UserRegistry& tasks = user_registry();
  Lock lock(tasks.mutex);
  const auto named = tasks.makers.find(call.name);
  const std::string task = cat("the task ", quote(call.name));
  if (named == tasks.makers.end())
    fail("node ", node, " lacks ", task, " (version ", call.version, "); start it with ", option("plugin"));
  const auto found = named->second.find(call.version);
  if (found == named->second.end()) {
    fail("node ", node, " has ", task, " in version ", named->second.rbegin()->first, ", but the caller has version ",
         call.version);
  }
  const UserCodeMaker maker = found->second;
  lock.unlock();
  if (maker == nullptr) fail("on node ", node, ", two tasks are called ", quote(call.name));
  return maker(call.fields);
}

Schema add_outputs(const std::vector<Column>& columns, Schema& schema) {
  Schema added;
  for (const auto& [name, type, time_digits] : columns) {
    if (time_digits < 0 || time_digits > 9 || time_digits % 3 != 0) fail_usage("time_digits is 0, 3, 6 or 9");
    if (type == Type::decimal || type == Type::uuid || type == Type::opaque)
      fail_usage("a task cannot make a column of type ", name_of(type));
    if (std::ranges::count(schema, name, &Field::name) > 0) fail_usage("the frame already has a column ", quote(name));
    added.push_back(
        schema.emplace_back(Field{name, {.kind = type, .scale = type == Type::timestamp ? time_digits : 0}}));
  }
  return added;
}

}  // namespace cleave::core
