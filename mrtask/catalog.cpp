#include "mrtask/catalog.h"

#include "base/text.h"

namespace cleave::core {

void fail_taken(const std::string& name) {
  fail("there is already a frame ", quote(name), "; drop it, or add --force to replace it");
}

void Catalog::check(const Commit& commit) const {
  for (const NewFrame& frame : commit.frames) {
    if (!commit.overwrite && names_.contains(frame.name)) fail_taken(frame.name);
  }
}

std::vector<FrameId> Catalog::add(const Commit& commit, std::vector<Pin> pins, NodeId client) {
  check(commit);
  std::vector<FrameId> ids;
  for (std::size_t i = 0; i < pins.size(); ++i) {
    const NewFrame& frame = commit.frames[i];
    if (frame.replaces != 0) {
      if (const auto moved = frames_.find(frame.replaces); moved != frames_.end()) moved->second.info = pins[i];
      continue;
    }
    if (names_.contains(frame.name)) unname(names_.at(frame.name));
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
  const FrameId id = id_of(name);
  if (new_name.empty()) return unname(id);
  if (!names_.emplace(new_name, id).second) fail("there is already a frame ", quote(new_name), "; drop it first");
  names_.erase(name);
  frames_.at(id).name = new_name;
}

void Catalog::cache(FrameId id, Message statistics) {
  if (const auto frame = frames_.find(id); frame != frames_.end()) frame->second.statistics = std::move(statistics);
}

Catalog::Pin Catalog::pin(FrameId id) const {
  const auto frame = frames_.find(id);
  if (frame == frames_.end()) fail("the frame no longer exists");
  return frame->second.info;
}

std::vector<FrameEntry> Catalog::named() const {
  std::vector<FrameEntry> entries;
  entries.reserve(names_.size());
  for (const auto& [name, id] : names_) entries.push_back(entry_of(id));
  return entries;
}

FrameId Catalog::id_of(const std::string& name) const {
  if (const auto found = names_.find(name); found != names_.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(names_.size());
  for (const auto& [other, id] : names_) names.push_back(other);
  const auto suggestion = nearest(name, names);
  fail("there is no frame ", quote(name),
       suggestion ? cat("; did you mean ", quote(*suggestion), "?") : "; make one with: load NAME FILE");
}

FrameEntry Catalog::entry_of(FrameId id) const {
  const Frame& frame = frames_.at(id);
  return {id, frame.name, frame.info->schema, frame.info->layout.rows(), frame.info->layout.chunks(), frame.statistics};
}

void Catalog::unname(FrameId id) {
  names_.erase(std::exchange(frames_.at(id).name, {}));
  collect(id);
}

void Catalog::collect(FrameId id) {
  const Frame& frame = frames_.at(id);
  if (frame.name.empty() && frame.handles.empty()) frames_.erase(id);
}

}  // namespace cleave::core
