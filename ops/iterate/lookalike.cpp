#include "iterate/learn/lookalike.h"

#include "base/text.h"
#include "ops/iterate/iterate_options.h"
#include "ops/table/id_columns.h"
#include "ops/table/result_table.h"

namespace cleave::core {
namespace {

std::string audience_name(const std::string& path) {
  const std::string file = (std::filesystem::path(without_secrets(path)) / "").parent_path().filename();
  const std::string extension = extension_of(file);
  return FileFormat::of_path(file) || extension.starts_with("txt") ? file.substr(0, file.size() - extension.size() - 1)
                                                                   : file;
}

Audience read_audience(Job& job, const std::string& name, OpenTable file, const Schema& ids) {
  if (match_column(names_of(ids), name))
    fail("the audience ", quote(name), " would be called like an id column; rename its file");
  file = as_list_of(std::move(file), names_of(ids));
  for (const Field& id : ids) {
    if (id.type.kind == Type::text) file = with_text_column(std::move(file), id.name);
  }
  return Audience::of(job, name, load_table(job, std::move(file), Keep::while_room), ids);
}

class LookalikeRequest final : public Request {
 public:
  void declare(OptionSet& options) override {
    options.operands("PEOPLE...", people_);
    options.section("Audiences");
    options.list(Takes::columns, "id", ids_, "COL", "names a person; repeat it where there are several");
    options.list(Takes::paths, "audience", audiences_, "FILE...", "ids of known members, and perhaps a label of 1 or 0")
        .is_greedy = true;
    declare_training(options, training_);
    output_.declare(options);
    output_.declare_frame_name(options);
    input_.declare(options, true);
  }

  Json run(const Context& context) override {
    if (ids_.empty() || audiences_.empty())
      fail_usage("say who the people are and who is known, with ", option("id", "COL"), " and ",
                 option("audience", "FILE"));
    ResultTable out(context, output_, input_.reading.upload);
    std::vector<TableRef> tables{input_.table(context, people_)};
    std::vector<std::string> names;
    for (const std::string& path : audiences_) {
      if (std::ranges::count(names, audience_name(path)) > 0)
        fail_usage("two audiences would be called ", quote(audience_name(path)), "; rename one file");
      names.push_back(audience_name(path));
      tables.push_back(input_.side_table(context, {path}));
    }
    Json result;
    run_on_tables(context, "lookalike", tables, [&](Job& job) {
      const std::vector<OpenTable> open = open_tables(job, tables);
      out.open(job, paths_of(open));
      const OpenTable people = with_paths_selected(job, open.front(), ids_);
      const KeyFrame ids = Keys::of_frame(load_with_ids(job, people, find_columns(people.names(), ids_))).find(ids_);
      std::vector<Audience> audiences;
      for (std::size_t i = 0; i < names.size(); ++i)
        audiences.push_back(read_audience(job, names[i], open[i + 1], ids.schema()));
      Lookalikes found = find_lookalikes(job, ids, audiences, training_);
      result = out.write(job, found.scores);
      result["audiences"] = std::move(found.audiences);
    });
    return result;
  }

 private:
  std::vector<std::string> people_;
  std::vector<std::string> ids_;
  std::vector<std::string> audiences_;
  Training training_;
  InputOptions input_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Request> lookalike_request() { return std::make_unique<LookalikeRequest>(); }

}  // namespace cleave::core
