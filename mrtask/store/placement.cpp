#include "mrtask/store/placement.h"

#include "base/random.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

/// Item i fetches blocks[i], and stores it as block numbers[i] of `set`. Without a set, it returns the block.
struct MoveBlocks {
  static constexpr std::string_view name = "frame.move";
  std::optional<SetId> set{};
  std::vector<Need> blocks{};
  std::vector<std::uint64_t> numbers{};

  std::vector<Need> needs(std::size_t item) const { return {blocks[item]}; }
  Block map(Work& work, std::size_t item, Block columns) const {
    if (set) work.put(*set, numbers[item], std::exchange(columns, {}), Keep::in_memory);
    return columns;
  }
};

bool makes_copies(const Job& job) { return job.copies_for(job.nodes().front()) > 1; }

/// The nodes that are to hold a chunk: `first`, then its present `holders` that are staying, then the next nodes in
/// turn.
std::vector<NodeId> choose_holders(const Job& job, NodeId first, std::span<const NodeId> holders) {
  const std::vector<NodeId>& nodes = job.nodes();
  std::vector<NodeId> chosen{first};
  const auto offer = [&](NodeId node) {
    if (chosen.size() < job.copies_for(first) && std::ranges::count(chosen, node) == 0 &&
        std::ranges::count(nodes, node) > 0)
      chosen.push_back(node);
  };
  std::ranges::for_each(holders, offer);
  const std::size_t start = std::ranges::find(nodes, first) - nodes.begin();
  for (std::size_t step = 1; step <= nodes.size(); ++step) offer(nodes[(start + step) % nodes.size()]);
  return chosen;
}

FrameInfo place(Job& job, const FrameInfo& from, SetId set, std::span<const NodeId> homes) {
  CLEAVE_ASSERT(homes.size() == from.homes.size());
  FrameInfo to = from;
  to.set = set;
  to.homes.assign(homes.begin(), homes.end());
  to.copies.assign(makes_copies(job) ? homes.size() : 0, {});
  MoveBlocks task{set};
  std::vector<NodeId> placement;
  for (std::size_t chunk = 0; chunk < homes.size(); ++chunk) {
    const std::vector<NodeId> holders = choose_holders(job, homes[chunk], from.holders_of(chunk));
    if (makes_copies(job)) to.copies[chunk].assign(holders.begin() + 1, holders.end());
    for (const NodeId holder : holders) {
      if (set == from.set && holder == from.homes[chunk]) continue;
      task.blocks.push_back(from.need(chunk));
      task.numbers.push_back(from.blocks[chunk]);
      placement.push_back(holder);
    }
  }
  job.stage("copying");
  run(job, std::move(task), placement);
  return to;
}

/// Each chunk stays with its first holder that is not leaving. The others are shared out in runs.
FrameInfo restore_placement(Job& job, const FrameInfo& frame) {
  std::vector<NodeId> homes(frame.homes.size());
  std::vector<std::size_t> displaced;
  for (std::size_t chunk = 0; chunk < homes.size(); ++chunk) {
    const std::vector<NodeId> holders = frame.holders_of(chunk);
    const auto staying = std::ranges::find_first_of(holders, job.nodes());
    if (staying == holders.end()) displaced.push_back(chunk);
    homes[chunk] = staying == holders.end() ? 0 : *staying;
  }
  const std::vector<NodeId> new_homes = spread(displaced.size(), job.nodes());
  for (std::size_t i = 0; i < displaced.size(); ++i) homes[displaced[i]] = new_homes[i];
  return place(job, frame, job.new_set(), homes);
}

}  // namespace

void add_copies(Job& job, FrameInfo& frame) {
  if (makes_copies(job) && frame.copies.empty()) frame = place(job, frame, frame.set, frame.homes);
}

FrameInfo spread_evenly(Job& job, const FrameInfo& frame) {
  std::vector<NodeId> homes;
  for (std::size_t chunk = 0; chunk < frame.layout.chunks(); ++chunk) {
    const Wide middle = frame.layout.starts[chunk] + frame.layout.rows_in(chunk) / 2;
    homes.push_back(job.nodes()[static_cast<std::size_t>(middle * job.nodes().size() / frame.layout.rows())]);
  }
  return place(job, frame, job.new_set(), homes);
}

FrameInfo moved_to(Job& job, const FrameInfo& frame, NodeId node) {
  return place(job, frame, job.new_set(), std::vector(frame.homes.size(), node));
}

FrameInfo end_to_end(Job& job, std::span<const FrameInfo> frames) {
  FrameInfo all{.set = job.new_set(), .schema = frames.front().schema, .format_notes = frames.front().format_notes};
  MoveBlocks task{all.set};
  for (const FrameInfo& frame : frames) {
    CLEAVE_ASSERT(frame.schema.size() == all.schema.size());
    for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk) {
      all.add_chunk(frame.layout.rows_in(chunk), all.blocks.size(), frame.homes[chunk]);
      task.blocks.push_back(frame.need(chunk));
    }
  }
  task.numbers = all.blocks;
  run(job, std::move(task), all.homes);
  return all;
}

std::vector<Block> fetch_chunks(Job& job, const FrameInfo& frame, Range chunks) {
  CLEAVE_ASSERT(chunks.begin <= chunks.end && chunks.end <= frame.homes.size());
  MoveBlocks task;
  for (std::size_t chunk = chunks.begin; chunk < chunks.end; ++chunk) task.blocks.push_back(frame.need(chunk));
  return run(job, std::move(task), std::span(frame.homes).subspan(chunks.begin, chunks.size()));
}

void relocate(const std::shared_ptr<Node>& node, Observer& observer, FrameId frame, bool evenly) {
  run_job(node, observer, JobRequest{evenly ? "rebalance" : "restore copies", {frame}}, [&](Job& job) {
    job.commit({{"", evenly ? spread_evenly(job, job.frame()) : restore_placement(job, job.frame()), frame}});
  });
}

bool run_relocations(const std::shared_ptr<Node>& node, Observer& observer) {
  const auto pending = [&] { return unpack<Relocations>(node->ask_coordinator(Method::relocations, {}, &observer)); };
  const Relocations relocations = pending();
  for (const FrameId frame : relocations.frames) {
    try {
      relocate(node, observer, frame, false);
    } catch (const Error&) {
      // A frame that was dropped meanwhile needs nothing more.
      if (std::ranges::count(pending().frames, frame) > 0) throw;
    }
  }
  return relocations.frames.empty() && relocations.jobs == 0;
}

}  // namespace cleave::core
