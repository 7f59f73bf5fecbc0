
#include "base/serialize.h"
#include "mrtask/runtime/background.h"
#include "mrtask/runtime/task_run.h"

namespace cleave::core {
namespace {

/// An item's inputs: one block for each need.
struct Inputs {
  std::vector<Need> needs;
  std::vector<Block> blocks;
  /// The needs that each other node is asked for.
  std::map<NodeId, std::vector<std::size_t>> missing;

  void read_local(const BlockStore& store) {
    blocks.resize(needs.size());
    for (std::size_t i = 0; i < needs.size(); ++i) {
      if (!store.read(needs[i], blocks[i])) missing[needs[i].node].push_back(i);
    }
  }

  std::vector<std::pair<NodeId, Message>> requests() const {
    std::vector<std::pair<NodeId, Message>> calls;
    for (const auto& [node, indices] : missing) {
      std::vector<Need> wanted;
      for (const std::size_t i : indices) wanted.push_back(needs[i]);
      calls.emplace_back(node, pack(wanted));
    }
    return calls;
  }

  Block join(const std::vector<Outcome>& answers) {
    CLEAVE_ASSERT(answers.size() == missing.size());
    auto answer = answers.begin();
    for (const auto& [node, indices] : missing) {
      auto fetched = unpack<std::vector<Block>>(answer++->value());
      Reader::require(fetched.size() == indices.size());
      for (std::size_t i = 0; i < indices.size(); ++i) blocks[indices[i]] = std::move(fetched[i]);
    }
    Block joined;
    for (Block& block : blocks) std::ranges::move(block, std::back_inserter(joined));
    return joined;
  }
};

}  // namespace

void map_item(const std::shared_ptr<TaskRun>& run, const Completer::Ptr& completer, std::size_t item,
              std::function<void(Partial)> done) {
  const auto inputs = std::make_shared<Inputs>();
  const auto compute = [run, completer, item, inputs, done = std::move(done)](const std::vector<Outcome>& answers) {
    Partial result;
    completer->attempt([&] {
      const WorkScope scope(*run->work);
      result = run->task->map(*run->work, item, inputs->join(answers));
    });
    run->work->count_item();
    done(std::move(result));
  };
  completer->attempt([&] {
    run->work->throw_if_cancelled();
    inputs->needs = run->task->needs(item);
    inputs->read_local(run->store);
  });
  if (inputs->missing.empty() || completer->failed()) return compute({});
  call_all(run->messenger, Method::fetch, inputs->requests(), [run, compute](std::vector<Outcome> answers) {
    run->executor.spawn([compute, answers = std::move(answers)] { compute(answers); });
  });
}

}  // namespace cleave::core
