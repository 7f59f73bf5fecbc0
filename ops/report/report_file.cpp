#include "ops/report/report_file.h"

#include <algorithm>
#include <filesystem>

#include "io/output/output.h"
#include "io/table/open_table.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

bool is_markdown(const std::string& path) { return lower(path).ends_with(".md"); }

std::string shell_word(std::string_view word) {
  const auto is_plain = [](char byte) {
    return std::isalnum(static_cast<unsigned char>(byte)) != 0 ||
           std::string_view("%+,-./:=@_").find(byte) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  const bool needs_escapes = printable(word) != word;
  std::string quoted;
  for (const char byte : word) {
    if (byte == '\'') {
      quoted += needs_escapes ? R"(\')" : R"('\'')";
    } else {
      quoted.append(needs_escapes && byte == '\\' ? 2 : 1, byte);
    }
  }
  return cat(needs_escapes ? "$'" : "'", printable(quoted), "'");
}

/// The files of a manifest, which may be anyone's JSON, or of one of its parts.
void add_listed_files(const fs::path& folder, const Json& entry, std::vector<std::string>& files) {
  if (entry.contains("file") && entry["file"].is_string()) files.push_back(folder / cell_of(entry["file"]));
  for (const char* list : {"parts", "shards"}) {
    if (!entry.contains(list)) continue;
    for (const Json& each : entry[list]) add_listed_files(folder, each, files);
  }
}

void warn_if_among_files(Observer& observer, const std::string& report, const TableRef& table) {
  if (tree_format_of(table.reading) == nullptr) return;
  const auto real = [](const std::string& path) { return file_system_of(path).real_path(path) + "/"; };
  const std::string folder = real(fs::path(absolute_path(report)).parent_path());
  for (const std::string& path : table.paths) {
    if (stat_file(path).kind != FileInfo::folder || !folder.starts_with(real(absolute_path(path)))) continue;
    return observer.warn(
        cat(printable(report), " lies among the files of ", printable(path), ", and will be a row next time"));
  }
}

/// Keeps what a command says, and passes it on.
class MessageRecorder final : public Observer {
 public:
  explicit MessageRecorder(Observer& next) : next_(next) {}

  void note(const std::string& text) override {
    keep("Note: ", text);
    next_.note(text);
  }
  void warn(const std::string& text) override {
    keep("Warning: ", text);
    next_.warn(text);
  }
  void stage(const std::string& name) override { next_.stage(name); }
  void progress(std::uint64_t done, std::uint64_t total) override { next_.progress(done, total); }
  bool interrupted() override { return next_.interrupted(); }

  std::vector<std::string> messages;

 private:
  void keep(const char* kind, const std::string& text) {
    std::string message = kind + spelled(text);
    if (std::ranges::count(messages, message) == 0) messages.push_back(std::move(message));
  }

  Observer& next_;
};

}  // namespace

void ReportFile::declare(OptionSet& options) {
  options.section("Writing");
  options.add(Takes::path, "report", "FILE", "also write a report with charts, to FILE.html or FILE.md",
              [this](const std::string& path) {
                path_ = path;
                if (!is_markdown(path) && !lower(path).ends_with(".html"))
                  fail_usage(option("report"), " takes a file whose name ends in .html or .md, not ", quote(path));
              });
  if (options.find("force") == nullptr) {
    options.flag("force", force_, "replace an earlier report");
    options.needs({"force"}, "report");
  }
  options.finally([this, &options] {
    if (is_wanted()) take_options(options);
  });
}

void ReportFile::take_options(const OptionSet& options) {
  force_ = options.is_given("force");
  const fs::path whole = fs::path(absolute_path(path_)).lexically_normal();
  for (const DeclaredOption& each : options.declared()) {
    // How and where it ran changes no result, and readers have no use for hosts and secrets.
    const bool is_shown = !each.is_inherited && each.name != "report" && each.name != "force" &&
                          each.section != common_section && each.section != "Running" && each.section != "On a cluster";
    for (const std::string& value : is_shown ? each.values : std::vector<std::string>{}) {
      options_ += " " + spelled(option(each.name));
      if (each.takes != Takes::nothing) options_ += " " + shell_word(without_secrets(value));
      if (each.takes != Takes::path && each.takes != Takes::paths) continue;
      named_files_.push_back(value);
      if ((fs::path(absolute_path(value)) / "").lexically_normal() == whole / "")
        fail_usage(option("report"), " and ", option(each.name), " name the same file");
    }
  }
}

/// All that the command may read: what its arguments name, what folders and patterns hold, and what manifests list.
std::vector<std::string> ReportFile::inputs(const Context& context, std::span<const TableRef> tables) const {
  if (!stat_file(path_).is_taken()) return {};
  std::vector<std::string> arguments = named_files_;
  for (const TableRef& table : tables) std::ranges::copy(table.paths, std::back_inserter(arguments));
  std::vector<std::string> files;
  Observer silent;
  for (const std::string& argument : arguments) {
    if (is_web_address(argument)) continue;
    files.push_back(argument == "-" ? "/dev/stdin" : argument);
    const FileInfo::Kind kind = stat_file(files.back()).kind;
    const fs::path manifest =
        fs::path(argument).filename() == manifest_name ? fs::path(argument) : fs::path(argument) / manifest_name;
    if (stat_file(manifest).kind == FileInfo::file)
      add_listed_files(manifest.parent_path(), Json::parse(read_file(manifest), nullptr, false), files);
    if (kind == FileInfo::file || kind == FileInfo::stream) continue;
    try {
      run_job(context.node(), silent, "list " + argument, {}, [&](Job& job) {
        for (const Input& input : list_table(job, {argument}, {.upload = true})) files.push_back(input.path);
      });
    } catch (const Error& error) {
      // It may be an output. If it is an input, the command says what is wrong with it.
      if (error.failure() == Failure::cancelled) throw;
    }
  }
  return files;
}

void ReportFile::check(std::vector<std::string> inputs) const {
  if (stat_file(path_).kind == FileInfo::stream)
    fail(printable(path_), " is a pipe or a device, but a report is a file");
  const fs::path whole = absolute_path(path_);
  const std::string name = whole.filename();
  OutputFolder({whole.parent_path(), fs::path(path_).parent_path(), {}, force_, std::move(inputs), name})
      .check({&name, 1});
}

Report ReportFile::around(const Context& context, std::string_view command, std::span<const TableRef> tables,
                          const std::function<Report(const Context&)>& work) const {
  if (!is_wanted()) return work(context);
  std::vector<std::string> kept = inputs(context, tables);
  check(kept);
  for (const TableRef& table : tables) warn_if_among_files(context.observer, path_, table);

  MessageRecorder recorder(context.observer);
  Report report = work({context.node, recorder, context.has_frames});
  add_listed_files(report.display.output, report.manifest, kept);
  report.command = cat("cleave ", command);
  for (const TableRef& table : tables) {
    if (table.frame) report.command += " " + shell_word(table.name().empty() ? "TABLE" : table.name());
    for (const std::string& path : table.paths) report.command += " " + shell_word(without_secrets(path));
  }
  report.command += options_;
  report.messages = std::move(recorder.messages);
  const std::string title = cat("cleave ", command, " report");
  const std::string text = report_text(report, *(is_markdown(path_) ? markdown_page(title) : html_page(title)));
  run_job(context.node(), context.observer, "report " + path_, {}, [&](Job& job) {
    Output output = Output::file(job, job.self(), path_, force_, kept);
    output.add(fs::path(path_).filename(), {Buffer::copy_of(text)});
    output.publish();
  });
  return report;
}

}  // namespace cleave::core
