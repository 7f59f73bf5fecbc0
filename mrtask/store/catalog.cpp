#include "mrtask/store/catalog.h"

#include "base/text.h"

namespace cleave::core {
namespace {

/// Nothing if some chunk has no other holder.
std::optional<FrameInfo> without(FrameInfo frame, NodeId node) {
  for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk) {
    std::vector<NodeId> holders = frame.holders_of(chunk);
    std::erase(holders, node);
    if (holders.empty()) return std::nullopt;
    frame.homes[chunk] = holders.front();
    if (!frame.copies.empty()) frame.copies[chunk].assign(holders.begin() + 1, holders.end());
  }
  return frame;
}

}  // namespace

void fail_taken(const std::string& name) {
  fail("there is already a frame ", quote(name), "; drop it, or add ", flag("force"), " to replace it");
}

Catalog::Pin Catalog::own(FrameInfo info) const {
  return {new FrameInfo(std::move(info)), [free_chunks = free_chunks_](const FrameInfo* frame) {
            free_chunks(*frame);
            delete frame;
          }};
}

void Catalog::check(const Commit& commit) const {
  for (const NewFrame& frame : commit.frames) {
    if (!commit.overwrite && names_.contains(frame.name)) fail_taken(frame.name);
  }
}

std::vector<FrameId> Catalog::add(const Commit& commit, std::vector<Pin> pins, NodeId client) {
  check(commit);
  CLEAVE_ASSERT(pins.size() == commit.frames.size());
  std::vector<FrameId> ids;
  for (std::size_t i = 0; i < pins.size(); ++i) {
    const NewFrame& frame = commit.frames[i];
    if (frame.replaces != 0) {
      if (const auto moved = frames_.find(frame.replaces); moved != frames_.end() && moved->second.info) {
        moved->second.info = pins[i];
      }
      continue;
    }
    if (names_.contains(frame.name)) unname(names_.at(frame.name));
    losses_.erase(frame.name);
    ids.push_back(++last_id_);
    frames_[last_id_] = {frame.name, std::move(pins[i]), {{client, 1}}, std::nullopt};
    if (!frame.name.empty()) names_[frame.name] = last_id_;
  }
  return ids;
}

FrameEntry Catalog::open(const std::string& name, NodeId client) {
  const FrameId id = id_of(name);
  ++frames_.at(id).handles[client];
  return entry_of(id);
}

void Catalog::close(FrameId id, NodeId client) {
  const auto frame = frames_.find(id);
  if (frame == frames_.end()) return;
  auto& handles = frame->second.handles;
  if (const auto held = handles.find(client); held != handles.end() && --held->second == 0) handles.erase(held);
  collect(id);
}

void Catalog::close_all(NodeId client) {
  for (auto frame = frames_.begin(); frame != frames_.end();) {
    frame->second.handles.erase(client);
    collect(frame++->first);
  }
}

void Catalog::rename(const std::string& name, const std::string& new_name) {
  if (new_name.empty() && !names_.contains(name) && losses_.erase(name) > 0) return;
  const FrameId id = id_of(name);
  if (new_name.empty()) return unname(id);
  if (!names_.emplace(new_name, id).second) fail("there is already a frame ", quote(new_name), "; drop it first");
  names_.erase(name);
  CLEAVE_ASSERT(frames_.at(id).name == name);
  frames_.at(id).name = new_name;
}

void Catalog::cache(FrameId id, Message statistics) {
  if (const auto frame = frames_.find(id); frame != frames_.end()) frame->second.statistics = std::move(statistics);
}

Catalog::Pin Catalog::pin(FrameId id) const {
  const auto frame = frames_.find(id);
  if (frame == frames_.end()) fail("the frame no longer exists");
  if (!frame->second.info) fail(frame->second.loss);
  return frame->second.info;
}

std::vector<FrameEntry> Catalog::named() const {
  std::vector<FrameEntry> entries;
  for (const auto& [name, id] : names_) entries.push_back(entry_of(id));
  return entries;
}

std::string Catalog::lose(NodeId node, const std::string& event) {
  std::vector<FrameId> lost;
  std::vector<std::string> names;
  for (const FrameId id : held_by(node)) {
    Frame& frame = frames_.at(id);
    if (auto survivor = without(*frame.info, node)) {
      // Both placements name one set, so the new pin keeps the old one alive, which frees the set in the end.
      const auto both = std::make_shared<std::pair<Pin, FrameInfo>>(frame.info, std::move(*survivor));
      frame.info = Pin(both, &both->second);
      continue;
    }
    lost.push_back(id);
    names.push_back(frame.name.empty() ? "one without a name" : quote(frame.name));
  }
  if (lost.empty()) return event;
  std::string loss = cat(event, "; ", lost.size() == 1 ? "this frame is" : "these frames are",
                         " lost: ", join(names, ", "), " (with ", option("copies", "2"), ", frames survive a node)");
  for (const FrameId id : lost) {
    Frame& frame = frames_.at(id);
    frame.info = nullptr;
    frame.loss = loss;
    if (!frame.name.empty()) losses_[frame.name] = loss;
    unname(id);
  }
  return loss;
}

std::vector<FrameId> Catalog::held_by(NodeId node) const {
  std::vector<FrameId> ids;
  for (const auto& [id, frame] : frames_) {
    if (frame.info && frame.info->holders().contains(node)) ids.push_back(id);
  }
  return ids;
}

std::vector<FrameId> Catalog::short_of_copies(unsigned copies) const {
  std::vector<FrameId> ids;
  const auto is_short = [copies](const std::vector<NodeId>& others) { return others.size() + 1 < copies; };
  for (const auto& [id, frame] : frames_) {
    if (copies == 1 || !frame.info || frame.info->homes.empty()) continue;
    if (frame.info->copies.empty() || std::ranges::any_of(frame.info->copies, is_short)) ids.push_back(id);
  }
  return ids;
}

FrameId Catalog::id_of(const std::string& name) const {
  if (const auto found = names_.find(name); found != names_.end()) return found->second;
  if (const auto loss = losses_.find(name); loss != losses_.end()) fail(loss->second);
  std::vector<std::string> names;
  for (const auto& [other, id] : names_) names.push_back(other);
  fail("there is no frame ", quote(name), names.empty() ? "; make one with: load NAME FILE" : choices_for(name, names));
}

FrameEntry Catalog::entry_of(FrameId id) const {
  const Frame& frame = frames_.at(id);
  CLEAVE_ASSERT(frame.info != nullptr);
  return {id, frame.name, frame.info->schema, frame.info->layout.rows(), frame.info->layout.chunks(), frame.statistics};
}

void Catalog::unname(FrameId id) {
  names_.erase(std::exchange(frames_.at(id).name, {}));
  collect(id);
}

void Catalog::collect(FrameId id) {
  const Frame& frame = frames_.at(id);
  CLEAVE_ASSERT(frame.name.empty() || names_.contains(frame.name));
  if (frame.name.empty() && frame.handles.empty()) frames_.erase(id);
}

}  // namespace cleave::core
