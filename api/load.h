#pragma once

// Between files and frames, and between formats.

#include <string>
#include <vector>

#include "api/arguments.h"
#include "api/context.h"
#include "base/json.h"
#include "mrtask/store/frame_handle.h"

namespace cleave::core {

struct Subject;

/// Without a name, the frame lasts as long as its handle.
FrameHandle load_frame(const Context& context, const std::string& name, std::vector<std::string> paths,
                       const Arguments& arguments);
Json write_file(const Context& context, Subject subject, const std::string& path, const Arguments& arguments);

Json load_verb(const Context& context, const Arguments& arguments);
Json save_verb(const Context& context, const Arguments& arguments);
Json convert_verb(const Context& context, const Arguments& arguments);

}  // namespace cleave::core
