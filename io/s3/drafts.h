#pragma once

// Files that are written to a store and not yet seen there.
//
// A file of more than one part is a multipart upload to its own key, which a commit completes. Its draft is a small
// object, the receipt, that holds the upload's id and at last the parts' ETags. A shorter file is itself the draft, and
// a commit has the store copy it. So any process can commit or discard a draft, also after its writer was killed.
//
// All of this is thread-safe, and failures throw an Error that names the file.

#include "io/file_system.h"
#include "io/s3/client.h"

namespace cleave::core {

std::unique_ptr<FileWriter> create_s3_draft(const Destination& destination);
/// See FileSystem::settle().
void settle_s3_drafts(const std::string& folder);
void commit_s3_draft(const Destination& destination);
void discard_s3_draft(const std::string& draft);

}  // namespace cleave::core
