#include "api/learn.h"

#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/inputs.h"
#include "api/options.h"
#include "api/result_table.h"
#include "base/text.h"
#include "frame/value_json.h"
#include "iterate/learn/classifier.h"
#include "iterate/learn/factors.h"
#include "iterate/learn/lookalike.h"

namespace cleave::core {

namespace {

constexpr int model_version = 1;

Training training_of(const Arguments& arguments) {
  const auto rate = arguments.number("rate", 0, 1e30);
  if (rate && *rate < 1e-30) fail_usage("--rate must be above 0");
  return {arguments.count("epochs", 1, 1'000'000).value_or(0), rate.value_or(0),
          arguments.count("shards", 1, most_shards).value_or(8), arguments.count("seed").value_or(0)};
}

void refuse(const Arguments& arguments, std::initializer_list<const char*> options) {
  for (const char* option : options) {
    if (arguments.has(option)) fail_usage("--", option, " is no option of learn ", arguments.operands.front());
  }
}

/// Learns from the first source, and judges by the last. Gives the model, and adds its figures to the result.
using Learner = std::function<Json(Job& job, std::vector<Source>& sources, Json& result)>;

Json learn(const Context& context, const Arguments& arguments, const Learner& learner) {
  const WriteOptions write = write_options(arguments);
  if (is_own_descriptor(write.output) || compression_of_path(write.output) != Compression::none)
    fail_usage("-o takes the name of the model's file, which is plain JSON");
  Inputs inputs(context, arguments);
  inputs.add({arguments.operands.begin() + 1, arguments.operands.end()});
  if (arguments.has("test")) inputs.add({*arguments.text("test")});
  Json result;
  inputs.run_job("learn", [&](Job& job) {
    std::vector<Source> sources = inputs.open_all(job);
    // The process that was asked reads and writes models, so that they are the user's files.
    auto output = write.output.empty()
                      ? std::nullopt
                      : std::optional(Output::file(job, job.self(), write.output, write.force, inputs.paths()));
    result = {{"kind", arguments.operands.front()}, {"judged_on", arguments.has("test") ? "test" : "train"}};
    Json model{{"format_version", model_version}, {"kind", arguments.operands.front()}};
    model.update(learner(job, sources, result));
    if (!output) return;
    output->add(std::filesystem::path(write.output).filename(), {Buffer::copy_of(json_text(model))});
    output->publish();
    result["model"] = write.output;
  });
  return result;
}

/// A few rows must not give a column of texts another type, in which its values would be spelled otherwise.
FrameInfo load_for(const Classifier& model, Source& source) {
  for (const FeatureMap::Source& feature : model.features.sources) {
    if (feature.is_text) source.read_as_text(feature.column);
  }
  return source.load(Keep::while_room);
}

FrameInfo load_for(const FactorModel& /*model*/, Source& source) {
  const std::vector<std::uint32_t>& columns =
      source.rows().table ? source.rows().table->selected : source.rows().columns;
  return source.load_with_ids(std::span(columns).first(std::min<std::size_t>(columns.size(), 2)));
}

Json learn_linear(const Context& context, const Arguments& arguments) {
  refuse(arguments, {"rank", "penalty", "keep", "to", "as"});
  const Training training = training_of(arguments);
  const std::string loss_name = arguments.text("loss").value_or("logistic");
  const std::size_t loss = std::ranges::find(loss_names, loss_name) - loss_names.begin();
  if (loss == loss_names.size())
    fail_usage("--loss takes logistic, hinge or passive-aggressive, not ", quote(loss_name));
  return learn(context, arguments, [&](Job& job, std::vector<Source>& sources, Json& result) {
    const bool sparse = sources.front().is_libsvm();
    if (!sparse && !arguments.has("label")) fail_usage("say which column is to be predicted, with --label COL");
    const FrameInfo table = sources.front().load(Keep::while_room);
    Quality quality;
    const Classifier model =
        Classifier::learn(job, table, arguments.text("label").value_or("label"), sparse, static_cast<Loss>(loss),
                          training, sources.size() > 1 ? nullptr : &quality);
    if (sources.size() > 1) quality = model.test(job, load_for(model, sources.back()));
    result.update({{"rows", table.layout.rows()},
                   {"features", model.weights.indices.size() - 1},
                   {"classes", model.classes},
                   {"accuracy", finite(quality.accuracy)},
                   {"auc", finite(quality.auc)}});
    return model.json();
  });
}

Json learn_factors(const Context& context, const Arguments& arguments) {
  refuse(arguments, {"label", "loss", "keep", "to", "as"});
  const Training training = training_of(arguments);
  const std::uint64_t rank = arguments.count("rank", 1, 1000).value_or(10);
  const std::optional<double> penalty = arguments.number("penalty", 0, 1e9);
  return learn(context, arguments, [&](Job& job, std::vector<Source>& sources, Json& result) {
    const FrameInfo table = sources.front().load_first(3, 2);
    const FactorModel model = FactorModel::learn(job, table, rank, training, penalty);
    result.update({{"rows", table.layout.rows()},
                   {"penalty", model.penalty},
                   {"users", model.sides[0].ids.size()},
                   {"items", model.sides[1].ids.size()},
                   {"rmse", finite(model.rmse(job, sources.size() > 1 ? sources.back().load_first(3, 2) : table))}});
    return model.json();
  });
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

Json predict(const Context& context, const Arguments& arguments) {
  refuse(arguments, {"label", "loss", "rank", "penalty", "test", "epochs", "rate", "shards", "seed"});
  if (arguments.operands.size() < 3) fail_usage("learn predict takes MODEL INPUT...");
  ResultTable out(context, arguments);
  const auto model = read_model(arguments.operands[1]);
  Inputs inputs(context, arguments);
  inputs.add({arguments.operands.begin() + 2, arguments.operands.end()});
  Json result;
  inputs.run_job("predict", [&](Job& job) {
    std::vector<Source> sources = inputs.open_all(job);
    std::vector<std::string> paths = inputs.paths();
    paths.push_back(absolute_path(arguments.operands[1]));
    out.open(job, std::move(paths));
    const FrameInfo table = std::visit([&](const auto& own) { return load_for(own, sources.front()); }, model);
    const KeyFrame kept{table, find_columns(names_of(table.schema), arguments.all("keep"))};
    const RowSource predictions =
        RowSource::of_frame(std::visit([&](const auto& own) { return own.predict(job, table); }, model));
    FrameInfo all = side_by_side(job, {kept, {predictions.frame, predictions.columns}}).frame;
    const std::vector<std::string> names = unique_names(names_of(all.schema));
    for (std::size_t column = 0; column < names.size(); ++column) all.schema[column].name = names[column];
    result = out.write(job, all);
  });
  return result;
}

std::string audience_name(const std::string& path) {
  const std::string file = (std::filesystem::path(path) / "").parent_path().filename();
  const std::string extension = extension_of(file);
  return FileFormat::of_path(file) || extension.starts_with("txt") ? file.substr(0, file.size() - extension.size() - 1)
                                                                   : file;
}

}  // namespace

Json learn_verb(const Context& context, const Arguments& arguments) {
  const std::string& action = arguments.operands.front();
  if (action == "linear") return learn_linear(context, arguments);
  if (action == "factors") return learn_factors(context, arguments);
  if (action == "predict") return predict(context, arguments);
  fail_usage("learn takes linear, factors or predict, and not ", quote(action));
}

Json lookalike_verb(const Context& context, const Arguments& arguments) {
  if (!arguments.has("id") || !arguments.has("audience"))
    fail_usage("say who the people are and who is known, with --id COL and --audience FILE");
  const Training training = training_of(arguments);
  ResultTable out(context, arguments);
  Inputs inputs(context, arguments);
  inputs.add(arguments.operands);
  std::vector<std::string> names;
  for (const std::string& path : arguments.all("audience")) {
    if (std::ranges::count(names, audience_name(path)) > 0)
      fail_usage("two audiences would be called ", quote(audience_name(path)), "; rename one file");
    names.push_back(audience_name(path));
    inputs.subject(inputs.add({path}, false)).options.named_columns.clear();
  }
  Json result;
  inputs.run_job("lookalike", [&](Job& job) {
    std::vector<Source> sources = inputs.open_all(job);
    out.open(job, inputs.paths());
    Source& people = sources.front();
    const KeyFrame ids = Keys::of_frame(people.load_with_ids(find_columns(people.names(), arguments.all("id"))))
                             .find(arguments.all("id"));

    std::vector<Audience> audiences;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (match_column(names_of(ids.schema()), names[i]))
        fail("the audience ", quote(names[i]), " would be called like an id column; rename its file");
      sources[i + 1].take_as_list_of(names_of(ids.schema()));
      for (const Field& id : ids.schema()) {
        if (id.type.kind == Type::text) sources[i + 1].read_as_text(id.name);
      }
      audiences.push_back(Audience::of(job, names[i], sources[i + 1].load(Keep::while_room), ids.schema()));
    }
    Lookalikes found = find_lookalikes(job, ids, audiences, training);
    result = out.write(job, found.scores);
    result["audiences"] = std::move(found.audiences);
  });
  return result;
}

}  // namespace cleave::core
