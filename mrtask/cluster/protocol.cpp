#include "mrtask/cluster/protocol.h"

#include "base/serialize.h"

namespace cleave::core {

CLEAVE_SERIALIZE(RunRequest, job, task, fields, ranges, members, last)

CLEAVE_SERIALIZE(JobStart, job, members, copies, frames)

CLEAVE_SERIALIZE(Commit, job, frames, overwrite)

CLEAVE_SERIALIZE(FrameEntry, id, name, schema, rows, chunks, statistics)

CLEAVE_SERIALIZE(JobStatus, job, description, stage, done, total)

CLEAVE_SERIALIZE(NodeStatus, member, usage)

CLEAVE_SERIALIZE(JobRequest, description, frames)

CLEAVE_SERIALIZE(Member, id, address, threads, leaving)

CLEAVE_SERIALIZE(ClusterStatus, epoch, copies, frames_short_of_copies, nodes)

}  // namespace cleave::core
