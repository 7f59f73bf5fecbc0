#include "mrtask/cluster/cluster_state.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "mrtask/store/stored_frame.h"

namespace cleave::core {
namespace {

constexpr StoredFormat state_format{"cluster state", 1};

NodeId id_in(const Json& text) { return stored_hex(text.get<std::string>()); }

Json members_json(const std::vector<Member>& members) {
  Json listed = Json::array();
  for (const Member& member : members) listed.push_back({{"id", hex_text(member.id)}, {"address", member.address}});
  return listed;
}

std::vector<Member> parse_members(const Json& listed) {
  std::vector<Member> members;
  for (const Json& member : listed)
    members.push_back({id_in(member.at("id")), member.at("address").get<std::string>()});
  return members;
}

/// A chunk names its holders by their places among the frame's `nodes`.
Json placement_json(const FrameInfo& frame) {
  std::map<NodeId, std::size_t> places;
  Json nodes = Json::array();
  for (const NodeId node : frame.holders()) {
    places[node] = nodes.size();
    nodes.push_back(hex_text(node));
  }
  Json holders = Json::array();
  for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk) {
    Json& own = holders.emplace_back(Json::array());
    for (const NodeId node : frame.holders_of(chunk)) own.push_back(places[node]);
  }
  return {{"set", hex_text(frame.set)},
          {"starts", frame.layout.starts},
          {"blocks", frame.blocks},
          {"nodes", std::move(nodes)},
          {"holders", std::move(holders)}};
}

FrameInfo parse_placement(const Json& stored) {
  FrameInfo frame = frame_of_columns(stored);
  frame.set = id_in(stored.at("set"));
  stored.at("starts").get_to(frame.layout.starts);
  stored.at("blocks").get_to(frame.blocks);
  const Json& nodes = stored.at("nodes");
  for (const Json& holders : stored.at("holders")) {
    frame.homes.push_back(id_in(nodes.at(holders.at(0).get<std::size_t>())));
    std::vector<NodeId>& copies = frame.copies.emplace_back();
    for (std::size_t i = 1; i < holders.size(); ++i) copies.push_back(id_in(nodes.at(holders[i].get<std::size_t>())));
  }
  require_stored(frame.blocks.size() == frame.homes.size() && frame.layout.starts.size() == frame.homes.size() + 1);
  return frame;
}

}  // namespace

ClusterState ClusterState::parse(std::string_view text, const std::string& file) {
  ClusterState state;
  state_format.read(text, file, [&](const Json& content) {
    state.cluster = id_in(content.at("cluster"));
    content.at("epoch").get_to(state.epoch);
    content.at("job_limit").get_to(state.job_limit);
    content.at("last_frame").get_to(state.catalog.last_id);
    content.at("losses").get_to(state.catalog.losses);
    state.members = parse_members(content.at("members"));
    state.absent = parse_members(content.value("absent", Json::array()));
    require_stored(!state.members.empty());
    for (const Json& stored : content.at("frames")) {
      Catalog::Image::Frame& frame = state.catalog.frames.emplace_back();
      stored.at("id").get_to(frame.id);
      stored.at("name").get_to(frame.name);
      stored.at("job").get_to(frame.job);
      for (const Json& client : stored.at("clients")) frame.clients.push_back(id_in(client));
      frame.placement = std::make_shared<const FrameInfo>(parse_placement(stored));
    }
  });
  return state;
}

std::string ClusterState::text() const {
  Json frames = Json::array();
  for (const auto& [id, name, job, clients, placement] : catalog.frames) {
    Json frame{{"id", id}, {"name", name}, {"job", job}, {"clients", Json::array()}};
    for (const NodeId client : clients) frame["clients"].push_back(hex_text(client));
    frame.update(columns_json(*placement));
    frame.update(placement_json(*placement));
    frames.push_back(std::move(frame));
  }
  return state_format.write({{"cluster", hex_text(cluster)},
                             {"epoch", epoch},
                             {"job_limit", job_limit},
                             {"last_frame", catalog.last_id},
                             {"members", members_json(members)},
                             {"absent", members_json(absent)},
                             {"frames", std::move(frames)},
                             {"losses", catalog.losses}});
}

}  // namespace cleave::core
