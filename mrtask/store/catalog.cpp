#include "mrtask/store/catalog.h"

#include "base/text.h"

namespace cleave::core {
namespace {

/// Nothing if some chunk has no other holder.
std::optional<FrameInfo> without(FrameInfo frame, const std::set<NodeId>& nodes) {
  for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk) {
    std::vector<NodeId> holders = frame.holders_of(chunk);
    std::erase_if(holders, [&](NodeId holder) { return nodes.contains(holder); });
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

Catalog::Image Catalog::image() const {
  Image image{{}, losses_, last_id_};
  for (const auto& [id, frame] : frames_) {
    if (!frame.placement) continue;
    image.frames.push_back({id, frame.name, frame.job, {}, frame.placement});
    if (!frame.name.empty()) continue;
    for (const auto& [client, count] : frame.handles) image.frames.back().clients.push_back(client);
  }
  return image;
}

void Catalog::load(const Image& image) {
  losses_ = image.losses;
  last_id_ = image.last_id;
  for (const auto& [id, name, job, clients, placement] : image.frames) {
    Frame& frame = frames_[id];
    frame.job = job;
    frame.placement = own(*placement);
    frame.away = placement->holders();
    for (const NodeId client : clients) frame.handles[client] = 1;
    give_name(id, name);
    frame.loss = cat(names_text({id}), " is out of reach: a node with its chunks has not come back");
    update_info(frame);
  }
}

Catalog::Pin Catalog::own(FrameInfo info) const {
  return {new FrameInfo(std::move(info)), [free_chunks = free_chunks_](const FrameInfo* frame) {
            free_chunks(*frame);
            delete frame;
          }};
}

void Catalog::check(const Commit& commit) const {
  for (const NewFrame& frame : commit.frames) {
    if (!commit.overwrite && is_taken(frame.name)) fail_taken(frame.name);
  }
}

std::vector<FrameId> Catalog::add(const Commit& commit, std::vector<Pin> pins, NodeId client) {
  check(commit);
  CLEAVE_ASSERT(pins.size() == commit.frames.size());
  on_change_();
  std::vector<FrameId> ids;
  for (std::size_t i = 0; i < pins.size(); ++i) {
    const NewFrame& frame = commit.frames[i];
    if (frame.replaces != 0) {
      if (const auto moved = frames_.find(frame.replaces); moved != frames_.end() && moved->second.placement) {
        moved->second.placement = moved->second.info = pins[i];
        moved->second.away.clear();
      }
      continue;
    }
    ids.push_back(++last_id_);
    frames_[last_id_] = {"", commit.job, pins[i], pins[i], {{client, 1}}};
    give_name(last_id_, frame.name);
  }
  return ids;
}

std::optional<std::vector<FrameId>> Catalog::reopen(const Commit& commit, NodeId client) {
  std::vector<FrameId> ids;
  for (const auto& [id, frame] : frames_) {
    if (frame.job == commit.job && frame.placement) ids.push_back(id);
  }
  if (ids.size() != commit.frames.size()) return std::nullopt;
  for (const FrameId id : ids) ++frames_.at(id).handles[client];
  return ids;
}

FrameEntry Catalog::open(const std::string& name, NodeId client) {
  const FrameId id = id_of(name);
  pin(id);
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

void Catalog::set_handles(NodeId client, const std::map<FrameId, std::uint64_t>& handles) {
  for (auto frame = frames_.begin(); frame != frames_.end();) {
    frame->second.handles.erase(client);
    if (const auto held = handles.find(frame->first); held != handles.end())
      frame->second.handles[client] = held->second;
    collect(frame++->first);
  }
}

void Catalog::rename(const std::string& name, const std::string& new_name) {
  if (new_name.empty() && !names_.contains(name) && losses_.erase(name) > 0) return on_change_();
  const FrameId id = id_of(name);
  if (new_name.empty()) return unname(id);
  if (is_taken(new_name) || new_name == name) fail("there is already a frame ", quote(new_name), "; drop it first");
  CLEAVE_ASSERT(frames_.at(id).name == name);
  names_.erase(name);
  give_name(id, new_name);
  on_change_();
}

void Catalog::cache(FrameId id, Message statistics) {
  if (const auto frame = frames_.find(id); frame != frames_.end()) frame->second.statistics = std::move(statistics);
}

Catalog::Pin Catalog::pin(FrameId id) const {
  const auto frame = frames_.find(id);
  if (frame == frames_.end())
    fail("the frame no longer exists: it was lost with a node, or this client was away for too long");
  if (!frame->second.info) fail(frame->second.loss);
  return frame->second.info;
}

std::vector<FrameEntry> Catalog::named() const {
  std::vector<FrameEntry> entries;
  for (const auto& [name, id] : names_) {
    if (frames_.at(id).info) entries.push_back(entry_of(id));
  }
  return entries;
}

std::vector<std::string> Catalog::out_of_reach() const {
  std::vector<std::string> names;
  for (const auto& [name, id] : names_) {
    if (!frames_.at(id).info) names.push_back(name);
  }
  return names;
}

std::string Catalog::lose(NodeId node, bool may_come_back, const std::string& event) {
  if (!may_come_back) gone_.insert(node);
  std::vector<FrameId> lost;
  std::vector<FrameId> distant;
  for (auto& [id, frame] : frames_) {
    if (!frame.placement || !frame.placement->holders().contains(node)) continue;
    frame.away.insert(node);
    update_info(frame);
    if (!frame.info) (without(*frame.placement, gone_) ? distant : lost).push_back(id);
  }
  std::string loss = event;
  const auto mention = [&](const std::vector<FrameId>& ids, std::string_view state) {
    if (!ids.empty())
      loss += cat("; ", ids.size() == 1 ? "this frame is " : "these frames are ", state, names_text(ids));
  };
  mention(lost, "lost: ");
  mention(distant, "out of reach until a node comes back: ");
  if (lost.empty() && distant.empty()) return event;
  loss += cat(" (with ", option("copies", "2"), ", frames survive a node)");
  for (const FrameId id : distant) frames_.at(id).loss = loss;
  for (const FrameId id : lost) {
    Frame& frame = frames_.at(id);
    frame.placement = nullptr;
    frame.loss = loss;
    if (!frame.name.empty()) losses_[frame.name] = loss;
    unname(id);
  }
  return loss;
}

std::vector<SetId> Catalog::regain(NodeId node, std::set<SetId> sets) {
  gone_.erase(node);
  for (auto& [id, frame] : frames_) {
    if (!frame.placement || !frame.away.contains(node) || sets.erase(frame.placement->set) == 0) continue;
    frame.away.erase(node);
    update_info(frame);
  }
  return {sets.begin(), sets.end()};
}

std::vector<FrameId> Catalog::held_by(NodeId node) const {
  std::vector<FrameId> ids;
  for (const auto& [id, frame] : frames_) {
    if (frame.info && frame.info->holders().contains(node)) ids.push_back(id);
  }
  return ids;
}

std::vector<FrameId> Catalog::short_of_copies(unsigned copies, NodeId never_alone) const {
  const auto is_short = [=](const FrameInfo& frame) {
    for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk) {
      const std::size_t holders = 1 + (frame.copies.empty() ? 0 : frame.copies[chunk].size());
      if (holders < copies || (holders == 1 && frame.homes[chunk] == never_alone)) return true;
    }
    return false;
  };
  std::vector<FrameId> ids;
  for (const auto& [id, frame] : frames_) {
    if (frame.info && is_short(*frame.info)) ids.push_back(id);
  }
  return ids;
}

void Catalog::update_info(Frame& frame) {
  frame.info = nullptr;
  auto rest = without(*frame.placement, frame.away);
  if (!rest) return;
  // Both name one set, so the new pin keeps the placement alive, which frees the set in the end.
  const auto both = std::make_shared<std::pair<Pin, FrameInfo>>(frame.placement, std::move(*rest));
  frame.info = Pin(both, &both->second);
}

bool Catalog::is_taken(const std::string& name) const {
  const auto found = names_.find(name);
  return found != names_.end() && frames_.at(found->second).info;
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

std::string Catalog::names_text(const std::vector<FrameId>& ids) const {
  constexpr std::size_t most = 20;
  std::vector<std::string> names;
  for (const FrameId id : std::span(ids).first(std::min(ids.size(), most))) {
    const std::string& name = frames_.at(id).name;
    names.push_back(name.empty() ? "one without a name" : quote(name));
  }
  return join(names, ", ") + (ids.size() > most ? cat(" and ", with_commas(ids.size() - most), " more") : "");
}

void Catalog::give_name(FrameId id, const std::string& name) {
  if (name.empty()) return;
  if (names_.contains(name)) unname(names_.at(name));
  losses_.erase(name);
  names_[name] = id;
  frames_.at(id).name = name;
}

void Catalog::unname(FrameId id) {
  names_.erase(std::exchange(frames_.at(id).name, {}));
  on_change_();
  collect(id);
}

void Catalog::collect(FrameId id) {
  const Frame& frame = frames_.at(id);
  CLEAVE_ASSERT(frame.name.empty() || names_.contains(frame.name));
  if (!frame.name.empty() || !frame.handles.empty()) return;
  frames_.erase(id);
  on_change_();
}

}  // namespace cleave::core
