#include "io/state_folder.h"

#include <doctest/doctest.h>

#include "mrtask/cluster/cluster_state.h"
#include "tests/support/frames.h"
#include "tests/support/simulated_disk.h"

namespace cleave::core {
namespace {

const std::string folder = "disk://root/var/state";

/// Its epoch tells it from others.
ClusterState numbered(std::uint64_t epoch) { return {.cluster = 7, .epoch = epoch, .members = {{1, "first:1"}}}; }

std::uint64_t stored_epoch() { return open_state_folder(folder)->load().value_or(ClusterState{}).epoch; }

}  // namespace

TEST_CASE("after a power cut or a full disk at any operation, the state is the last confirmed one, or the next") {
  SimulatedDisk& disk = SimulatedDisk::get();
  for (const auto fault : {SimulatedDisk::Fault::power_cut, SimulatedDisk::Fault::full}) {
    std::uint64_t confirmed = 0;
    for (std::uint64_t attempt = 0; confirmed < 4; ++attempt) {
      CAPTURE(attempt);
      disk.reset();
      disk.fail_after(attempt / 8, fault);
      confirmed = 0;
      error_of([&] {
        for (const NodeId coordinator : {2, 1}) {
          const auto store = open_state_folder(folder);
          store->claim(coordinator);
          for (int save = 0; save < 2; ++save, ++confirmed) store->save(numbered(confirmed + 1));
        }
      });
      disk.reboot(attempt % 8 == 0 ? 0 : attempt);
      const std::uint64_t found = stored_epoch();
      CHECK((found == confirmed || found == confirmed + 1));
    }
  }
}

TEST_CASE("a state of format 1 opens") {
  const std::string stored = R"(
{"format":"cleave cluster state","format_version":1,"cluster":"869b62b0f7288502","epoch":2,
"job_limit":1000,"last_frame":1,"members":[{"id":"869b62b0f7288502","address":"127.0.0.1:7070"},
{"id":"3bb807f04fa07daa","address":"127.0.0.1:42255"}],"frames":[{"id":1,"name":"flowers","job":1,
"clients":[],"columns":[{"name":"species","type":"text","bits":64,"unsigned":false,"scale":0,"zone":"",
"descriptor":""},{"name":"height","type":"int","bits":64,"unsigned":false,"scale":0,"zone":"",
"descriptor":""}],"format_notes":"","set":"0000000020000001","starts":[0,150],"blocks":[0],
"nodes":["3bb807f04fa07daa","869b62b0f7288502"],"holders":[[1,0]]}],"losses":{},
"checksum":"xxh3:adfe5de67541176b"})";
  SimulatedDisk::get().reset({{"var/state/term-1-869b62b0f7288502.json", stored}});
  const auto store = open_state_folder(folder);
  const ClusterState state = store->load().value();
  CHECK(store->claim(1).number == 2);
  CHECK(state.job_limit == 1000);
  CHECK(state.members.at(1).address == "127.0.0.1:42255");
  CHECK(state.catalog.frames.at(0).name == "flowers");
  const FrameInfo& frame = *state.catalog.frames.at(0).placement;
  CHECK(frame.set == 0x20000001);
  CHECK(frame.layout.rows() == 150);
  CHECK(frame.schema.at(1) == Field{"height", {Type::integer}});
  CHECK(frame.holders_of(0) == std::vector{state.members.at(0).id, state.members.at(1).id});
}

TEST_CASE("a coordinator that has been replaced confirms nothing, and cannot change its successor's state") {
  SimulatedDisk::get().reset();
  const auto old = open_state_folder(folder);
  const auto successor = open_state_folder(folder);
  const Term first = old->claim(9);
  old->save(numbered(1));
  CHECK(successor->claim(3) > first);
  CHECK(error_of([&] { old->throw_if_replaced(); }) == "another coordinator has taken over " + folder);
  CHECK(error_of([&] { old->save(numbered(2)); }) != "");
  successor->save(numbered(10));
  CHECK(SimulatedDisk::get().files().size() == 2);
  CHECK(error_of([&] { old->save(numbered(3)); }) != "");
  CHECK(stored_epoch() == 10);
}

}  // namespace cleave::core
