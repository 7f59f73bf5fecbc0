#include "mrtask/user_task.h"

#include "base/text.h"
#include "mrtask/chunk_rows.h"
#include "mrtask/task.h"

namespace cleave::core {
namespace {

struct Registry {
  std::mutex mutex;
  /// A null maker marks a name and version that two different tasks claim.
  std::map<std::string, std::map<int, UserTaskMaker>, std::less<>> makers;
};

Registry& registry() {
  static Registry tasks;
  return tasks;
}

std::unique_ptr<UserTask> make_user_task(const UserTaskCall& call, const std::string& node) {
  std::unique_lock lock(registry().mutex);
  const auto named = registry().makers.find(call.name);
  const std::string task = cat("the task ", quote(call.name));
  if (named == registry().makers.end())
    fail("node ", node, " lacks ", task, " (version ", call.version, "); start it with --plugin");
  const auto found = named->second.find(call.version);
  if (found == named->second.end()) {
    fail("node ", node, " has ", task, " in version ", named->second.rbegin()->first, ", but the caller has version ",
         call.version);
  }
  const UserTaskMaker maker = found->second;
  lock.unlock();
  if (maker == nullptr) fail("on node ", node, ", two tasks are called ", quote(call.name));
  return maker(call.fields);
}

class RunUserTask final : public ErasedTask {
 public:
  struct Fields {
    UserTaskCall call;
    FrameInfo frame;
    Schema outputs;
    SetId set = 0;
    std::map<NodeId, std::string> addresses;

    void serialize(auto& archive) { archive(call, frame, outputs, set, addresses); }
  };
  static constexpr std::string_view name = "user";

  RunUserTask(Fields fields, std::unique_ptr<UserTask> task) : fields_(std::move(fields)), task_(std::move(task)) {}

  void setup(Work& work) override {
    task_ = make_user_task(fields_.call, fields_.addresses[work.node()]);
    task_->setup();
  }
  void teardown() override { task_->teardown(); }
  std::vector<Need> needs(std::size_t chunk) const override { return {fields_.frame.need(chunk)}; }
  Partial map(Work& work, std::size_t chunk, Block inputs) const override {
    const ChunkRows rows(fields_.frame.schema, inputs, fields_.frame.layout.starts[chunk]);
    ColumnBuilders builders(fields_.outputs);
    Partial result = task_->map(rows, builders);
    if (fields_.outputs.empty()) return result;
    std::ranges::move(builders.finish(rows.size()), std::back_inserter(inputs));
    work.put(fields_.set, chunk, std::move(inputs), Keep::in_memory);
    return result;
  }
  void reduce(Partial& left, Partial right) const override { task_->reduce(left, right); }
  Message save(const Partial& partial) const override { return {task_->save(partial), {}}; }
  Partial load(const Message& message) const override { return task_->load(message.head); }

 private:
  Fields fields_;
  std::unique_ptr<UserTask> task_;
};

[[maybe_unused]] const bool registered =
    register_task(RunUserTask::name, [](const Message& fields) -> std::unique_ptr<ErasedTask> {
      return std::make_unique<RunUserTask>(unpack<RunUserTask::Fields>(fields), nullptr);
    });

}  // namespace

bool register_user_task(std::string_view name, int version, UserTaskMaker maker) noexcept {
  const std::lock_guard lock(registry().mutex);
  const auto [entry, added] = registry().makers[std::string(name)].emplace(version, maker);
  if (!added && entry->second != maker) entry->second = nullptr;
  return true;
}

UserTaskResult run_user_task(Job& job, const UserTaskCall& call, const FrameInfo& frame) {
  std::unique_ptr<UserTask> task = make_user_task(call, job.member(job.self()).address);
  RunUserTask::Fields fields{call, frame, {}, job.new_set(), {}};
  for (const NodeId node : job.nodes()) fields.addresses[node] = job.member(node).address;
  Schema schema = frame.schema;
  for (const auto& [name, type] : task->outputs()) {
    if (type == Type::decimal || type == Type::uuid || type == Type::opaque)
      fail_usage("a task cannot make a column of type ", name_of(type));
    if (std::ranges::count(schema, name, &Field::name) > 0) fail_usage("the frame already has a column ", quote(name));
    fields.outputs.push_back(
        schema.emplace_back(Field{name, {.kind = type, .scale = type == Type::timestamp ? 6 : 0}}));
  }
  UserTaskResult out;
  if (!fields.outputs.empty()) out.frame = frame.beside(fields.set, std::move(schema));
  if (!call.repeatable) job.forbid_restart();
  if (fields.outputs.empty()) job.end_with_next_task();
  job.stage(call.name);
  const Message packed = pack(fields);
  out.result = job.map_reduce(RunUserTask::name, packed, RunUserTask(std::move(fields), std::move(task)), frame.homes);
  return out;
}

}  // namespace cleave::core
