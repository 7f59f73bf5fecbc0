#include "ops/table/output_options.h"

#include "base/text.h"
#include "io/table/table.h"

namespace cleave::core {
namespace {

FileFormat writable(const FileFormat& format) {
  if (format->written_as != nullptr) fail_usage(format->name, " is only read; write ", format_names(true));
  if (format.compression == Compression::zip) fail_usage("zip is only read; write .gz or .zst");
  if (format->takes_compression && format.compression != Compression::none && format.compression != Compression::gzip)
    fail_usage(format.name(), " is only read; write ", format->name, " or ", format->name, ".gz");
  if (format->is_binary && !format->takes_compression && format.compression != Compression::none)
    fail_usage(format.name(), " would be of no use, since the format has its own compression");
  return format;
}

}  // namespace

void OutputOptions::declare(OptionSet& options) {
  options.section("Writing");
  options.text("output", path, "PATH", "where to write; - is standard output", Takes::path).letter = 'o';
  declare_format(options);
  declare_force(options);
  declare_sync(options);
  options.finally([this, &options] {
    if (path != "-") return;
    options.refuse({"json"}, cat("and ", option("output", "-"),
                                 " do not combine: both would go to standard output; see ", option("manifest")));
  });
}

void OutputOptions::declare_format(OptionSet& options) {
  options.section("Writing");
  options.add(Takes::text, "to", "FORMAT", format_names(true) + "; text may add .gz, .zst, .bz2 or .xz",
              [this](const std::string& name) { to = writable(FileFormat::named(name)); });
}

void OutputOptions::declare_force(OptionSet& options) {
  options.section("Writing");
  options.flag("force", force, "replace an earlier result");
}

void OutputOptions::declare_sync(OptionSet& options) {
  options.section("Writing");
  options.flag("sync", sync, "wait until the files are on the disk, so that they outlast a power cut");
}

void OutputOptions::declare_frame_name(OptionSet& options) {
  options.section(frames_section);
  options.text("as", frame_name, "NAME", "name the new frame, or the frames NAME.train and so on");
}

FileFormat OutputOptions::format_of_file(const Table* source) const {
  if (to) return *to;
  if (auto named = FileFormat::of_path(path)) {
    const std::string extension = lower(extension_of(path));
    if (source != nullptr && source->format->name == extension.substr(0, extension.find('.')))
      named->format = source->format.format;
    return writable(*named);
  }
  if (path == "-" || path.starts_with("/dev/")) return {};
  fail_usage("the name ", quote(path), " does not tell a format; end it in .", FileFormat{}.name(),
             " or the like, or add ", option("to"));
}

void check_frame_name(const std::string& name) {
  if (name.empty() || name[0] == '-' || printable(name) != name)
    fail_usage(quote(name), " cannot name a frame: a name is printable, and does not start with a dash");
}

}  // namespace cleave::core
