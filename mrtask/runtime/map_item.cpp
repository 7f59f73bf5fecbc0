
#include "base/serialize.h"
#include "mrtask/runtime/background.h"
#include "mrtask/runtime/task_run.h"

namespace cleave::core {
namespace {

/// An item's inputs: the sections of one need after another.
struct Inputs {
  struct Gap {
    Need need;
    /// Where its sections belong.
    std::size_t start = 0;
  };

  Block sections;
  /// What each other node is asked for.
  std::map<NodeId, std::vector<Gap>> missing;

  void read_local(const BlockStore& store, std::span<const Need> needs) {
    sections.reserve(needs.size());
    for (const Need& need : needs) {
      if (store.read(need, sections)) continue;
      missing[need.node].push_back({need, sections.size()});
      sections.resize(sections.size() + need.count);
    }
  }

  std::vector<std::pair<NodeId, Message>> requests() const {
    std::vector<std::pair<NodeId, Message>> calls;
    for (const auto& [node, gaps] : missing) {
      std::vector<Need> wanted;
      for (const Gap& gap : gaps) wanted.push_back(gap.need);
      calls.emplace_back(node, pack(wanted));
    }
    return calls;
  }

  Block join(const std::vector<Outcome>& answers) {
    CLEAVE_ASSERT(answers.size() == missing.size());
    auto answer = answers.begin();
    for (const auto& [node, gaps] : missing) {
      auto fetched = unpack<std::vector<Block>>(answer++->value());
      Reader::require(fetched.size() == gaps.size());
      for (std::size_t i = 0; i < gaps.size(); ++i) {
        Reader::require(fetched[i].size() == gaps[i].need.count);
        std::ranges::move(fetched[i], sections.data() + gaps[i].start);
      }
    }
    return std::move(sections);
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
    inputs->read_local(run->store, run->task->needs(item));
  });
  if (inputs->missing.empty() || completer->failed()) return compute({});
  call_all(run->messenger, Method::fetch, inputs->requests(), [run, compute](std::vector<Outcome> answers) {
    run->executor.spawn([compute, answers = std::move(answers)] { compute(answers); });
  });
}

}  // namespace cleave::core
