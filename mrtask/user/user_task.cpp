#include "mrtask/user/user_task.h"

#include "mrtask/runtime/task.h"
#include "mrtask/user/chunk_rows.h"
#include "mrtask/user/user_code.h"

namespace cleave::core {
namespace {

class RunUserTask final : public ErasedTask {
 public:
  struct Fields {
    UserTaskCall call;
    FrameInfo frame;
    Schema outputs;
    SetId set = 0;
    Addresses addresses;
  };
  static constexpr std::string_view name = "user";
  RunUserTask(Fields fields, std::unique_ptr<UserTask> task) : fields_(std::move(fields)), task_(std::move(task)) {}

  void setup(Work& work) override {
    task_ = make_code<UserTask>(fields_.call, fields_.addresses[work.node()]);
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

UserTaskResult run_user_task(Job& job, const UserTaskCall& call, const FrameInfo& frame) {
  std::unique_ptr<UserTask> task = make_code<UserTask>(call, job.member(job.self()).address);
  Schema schema = frame.schema;
  RunUserTask::Fields fields{call, frame, add_outputs(task->outputs(), schema), job.new_set(), addresses_of(job)};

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
