#pragma once

// Frames to and from the Arrow C stream interface, which needs no library.

#include "frame/arrow/c_data.h"
#include "mrtask/runtime/job.h"
#include "mrtask/store/frame_handle.h"

namespace cleave::core {

/// Reads the stream to its end, into a frame on this process's node.
FrameInfo import_stream(Job& job, ArrowArrayStream& stream);

/// The stream holds the frame, and fetches its chunks as they are read.
void export_stream(const FrameHandle& frame, ArrowArrayStream& stream);

}  // namespace cleave::core
