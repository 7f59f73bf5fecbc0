#pragma once

namespace cleave::tools {

/// SIGINT, SIGTERM and SIGHUP become requests to stop, and a second one ends the process at once. A closed pipe and
/// a file past its size limit become errors of the write.
void catch_signals();

bool stop_requested();
/// Whether a write failed because the reader of standard output has gone, as `head` does.
bool reader_has_gone();
/// Forgets a Ctrl-C. Returns false if the request was to end the process.
bool resume_after_interrupt();

}  // namespace cleave::tools
