
#include "base/text.h"
#include "frame/value_json.h"
#include "io/table/open_table.h"
#include "iterate/learn/classifier.h"
#include "iterate/learn/factors.h"
#include "ops/iterate/iterate_options.h"
#include "ops/table/id_columns.h"
#include "ops/table/result_table.h"

namespace cleave::core {
namespace {

constexpr int model_version = 1;

std::vector<std::string> columns_of(const Classifier& model) {
  std::vector<std::string> columns;
  for (const FeatureMap::Source& feature : model.features.sources) columns.push_back(feature.column);
  return columns;
}

/// A label that is a path takes the place of the column that it leads into, which would give it away as a feature.
OpenTable with_label(Job& job, OpenTable table, const std::string& label) {
  if (table.rows.table) find_all_columns(job, *table.rows.table);
  const std::size_t own_columns = table.selected().size();
  table = with_paths_selected(job, std::move(table), {&label, 1});
  if (table.selected().size() == own_columns) return table;
  const std::vector<std::string> names = table.names();
  std::erase_if(table.selected(), [&](std::uint32_t column) { return label.starts_with(names[column] + "."); });
  return table;
}

/// A few rows must not give a column of texts another type, in which its values would be spelled otherwise.
FrameInfo load_for(Job& job, const Classifier& model, OpenTable table) {
  for (const FeatureMap::Source& feature : model.features.sources) {
    if (feature.is_text) table = with_text_column(std::move(table), feature.column);
  }
  return load_table(job, with_paths_selected(job, std::move(table), columns_of(model)), Keep::while_room);
}

FrameInfo load_for(Job& job, const FactorModel& /*model*/, OpenTable table) {
  std::vector<std::uint32_t> ids = table.selected();
  ids.resize(std::min<std::size_t>(ids.size(), 2));
  return load_with_ids(job, std::move(table), ids);
}

std::variant<Classifier, FactorModel> read_model(const std::string& path) {
  const Json model = Json::parse(read_file(path), nullptr, false);
  if (model.contains("format_version") && model["format_version"].is_number() &&
      model["format_version"] > model_version) {
    fail(printable(path), " has format version ", model["format_version"].dump(), ", but this cleave knows only up to ",
         model_version, "; upgrade it");
  }
  try {
    if (model.at("format_version") != model_version) fail("");
    if (model.at("kind") == "linear") return Classifier::of_json(model);
    return FactorModel::of_json(model);
  } catch (const std::exception&) {
    fail(printable(path), " is damaged, or is no model of cleave learn");
  }
}

class LearnRequest final : public Request {
 public:
  void declare(OptionSet& options) override {
    options.operand("linear|factors|predict", action_);
    options.operands("INPUT...", operands_);
    options.rule([this, &options] { refuse_foreign(options); });
    options.section("Model");
    options.text("label", label_, "COL", "what linear predicts: a column with two classes", Takes::column);
    options.add(Takes::text, "loss", "NAME", "logistic (by default), hinge or passive-aggressive",
                [this](const std::string& name) {
                  const std::size_t loss = std::ranges::find(loss_names, name) - loss_names.begin();
                  if (loss == loss_names.size())
                    fail_usage(option("loss"), " takes logistic, hinge or passive-aggressive, not ", quote(name));
                  loss_ = static_cast<Loss>(loss);
                });
    options.count("rank", rank_, "K", "factors for each user and item; 10 by default", 1, 1000);
    options.number("penalty", penalty_, "P", "keeps factors small; by default chosen on held-out ratings", 0, 1e9);
    options.text("test", test_, "FILE", "judge the model on these rows", Takes::path);
    options.columns("keep", keep_, "predict copies these to its output");
    declare_training(options, training_);
    output_.declare(options);
    output_.declare_frame_name(options);
    input_.declare(options, true);
  }

  Json run(const Context& context) override { return action_ == "predict" ? predict(context) : learn(context); }

 private:
  void refuse_foreign(const OptionSet& options) const {
    const std::string why = "is no option of learn " + action_;
    if (action_ == "linear") return options.refuse({"rank", "penalty", "keep", "to", "as"}, why);
    if (action_ == "factors") return options.refuse({"label", "loss", "keep", "to", "as"}, why);
    if (action_ != "predict") fail_usage("learn takes linear, factors or predict, and not ", quote(action_));
    options.refuse({"label", "loss", "rank", "penalty", "test", "epochs", "rate", "shards", "seed"}, why);
    if (operands_.size() < 2) fail_usage("learn predict takes MODEL INPUT...");
  }

  Json learn(const Context& context) const {
    const std::string& path = output_.path;
    if (is_own_descriptor(path) || compression_of_path(path) != Compression::none)
      fail_usage(option("output"), " takes the name of the model's file, which is plain JSON");
    std::vector<TableRef> tables{input_.table(context, operands_)};
    if (test_) tables.push_back(input_.second_table(context, {*test_}));
    Json result;
    run_on_tables(context, "learn", tables, [&](Job& job) {
      const std::vector<OpenTable> open = open_tables(job, tables);
      // The process that was asked reads and writes models, so that they are the user's files.
      auto file = path.empty()
                      ? std::nullopt
                      : std::optional(Output::file(job, job.self(), path, output_.force, paths_of(open), output_.sync));
      result = {{"kind", action_}, {"judged_on", test_ ? "test" : "train"}};
      Json model{{"format_version", model_version}, {"kind", action_}};
      model.update(action_ == "linear" ? learn_linear(job, open, result) : learn_factors(job, open, result));
      if (!file) return;
      file->add(std::filesystem::path(path).filename(), {Buffer::copy_of(json_text(model))});
      file->publish();
      result["model"] = path;
    });
    return result;
  }

  /// Both learn from the first table and judge by the last. They give the model, and add its figures to the result.
  Json learn_linear(Job& job, const std::vector<OpenTable>& tables, Json& result) const {
    const RowSource& rows = tables.front().rows;
    const bool sparse = rows.table ? rows.table->format->is_sparse : is_sparse(rows.frame);
    if (!sparse && !label_) fail_usage("say which column is to be predicted, with ", option("label", "COL"));
    const std::string label = label_.value_or("label");
    const FrameInfo table = load_table(job, with_label(job, tables.front(), label), Keep::while_room);
    Quality quality;
    const Classifier model = Classifier::learn(job, table, label, sparse, loss_, training_, test_ ? nullptr : &quality);
    if (test_) quality = model.test(job, load_for(job, model, with_label(job, tables.back(), label)));
    result.update({{"rows", table.layout.rows()},
                   {"features", model.weights.indices.size() - 1},
                   {"classes", model.classes},
                   {"accuracy", finite(quality.accuracy)},
                   {"auc", finite(quality.auc)}});
    return model.json();
  }

  Json learn_factors(Job& job, const std::vector<OpenTable>& tables, Json& result) const {
    const FrameInfo table = load_first_columns(job, tables.front(), 3, 2);
    const FactorModel model = FactorModel::learn(job, table, rank_, training_, penalty_);
    result.update({{"rows", table.layout.rows()},
                   {"penalty", model.penalty},
                   {"users", model.sides[0].ids.size()},
                   {"items", model.sides[1].ids.size()},
                   {"rmse", finite(model.rmse(job, test_ ? load_first_columns(job, tables.back(), 3, 2) : table))}});
    return model.json();
  }

  Json predict(const Context& context) const {
    ResultTable out(context, output_, input_.reading.upload);
    const auto model = read_model(operands_.front());
    TableRef rows = input_.table(context, {operands_.begin() + 1, operands_.end()});
    if (const auto* classifier = std::get_if<Classifier>(&model))
      std::ranges::move(columns_of(*classifier), std::back_inserter(rows.reading.named_columns));
    Json result;
    run_on_tables(context, "predict", {&rows, 1}, [&](Job& job) {
      const OpenTable open = with_paths_selected(job, OpenTable::of(job, rows), keep_);
      std::vector<std::string> paths = open.paths();
      paths.push_back(absolute_path(operands_.front()));
      out.open(job, std::move(paths));
      const FrameInfo table = std::visit([&](const auto& own) { return load_for(job, own, open); }, model);
      const KeyFrame kept{table, find_columns(names_of(table.schema), keep_)};
      const RowSource predictions =
          RowSource::of_frame(std::visit([&](const auto& own) { return own.predict(job, table); }, model));
      FrameInfo all = side_by_side(job, {kept, {predictions.frame, predictions.columns}}).frame;
      const std::vector<std::string> names = unique_names(names_of(all.schema));
      for (std::size_t column = 0; column < names.size(); ++column) all.schema[column].name = names[column];
      result = out.write(job, all);
    });
    return result;
  }

  std::string action_;
  std::vector<std::string> operands_;
  std::optional<std::string> label_;
  Loss loss_ = Loss::logistic;
  std::uint64_t rank_ = 10;
  std::optional<double> penalty_;
  std::optional<std::string> test_;
  std::vector<std::string> keep_;
  Training training_;
  InputOptions input_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Request> learn_request() { return std::make_unique<LearnRequest>(); }

}  // namespace cleave::core
