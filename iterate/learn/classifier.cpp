#include "iterate/learn/classifier.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "frame/chunk.h"
#include "io/text/cell.h"
#include "iterate/frames.h"
#include "split/keys/key_index.h"
#include "split/keys/key_text.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {
namespace {

/// The columns of predictions, given a chunk of scores and one of the two classes.
constexpr auto decide = [](ChunkInput& chunk, const Buffer& classes, bool with_probability) {
  Values values = decode(chunk.columns.front());
  Array<std::uint32_t> choices(values.size());
  std::ranges::transform(values.floats, choices.begin(), [](double score) { return score > 0 ? 1U : 0U; });
  Block columns{take(classes, choices), chunk.columns.front()};
  for (double& score : values.floats) score = 1 / (1 + std::exp(-score));
  if (with_probability) columns.push_back(encode(values));
  return columns;
};

/// Each key of the index as a text, so that labels compare alike whatever type a file gave them. Null is empty.
std::vector<std::string> label_texts(const KeyIndex& index) {
  std::vector<std::string> texts;
  for (const Block& batch : index.keys) {
    const Values values = decode(batch.front());
    Array<char> text;
    for (std::size_t key = 0; key < values.size(); ++key, text.clear()) {
      append_key_text(index.schema.front().type, values, key, text);
      texts.emplace_back(view_of(text));
    }
  }
  return texts;
}

/// The same text for `True` and `true`, since one file's labels may be read as texts and another's as bools.
std::string canonical(const std::string& label) {
  const Buffer chunk = as_comparable({}, encode_plainly(std::array{Buffer::copy_of(label).view()}));
  return std::string(decode(chunk).texts[0]);
}

KeyFrame examples_of(Job& job, const Classifier& model, const FrameInfo& table, const KeyIndex& labels) {
  const std::vector<std::string> texts = label_texts(labels);
  CLEAVE_ASSERT(model.classes.size() == 2 && texts.size() == labels.size());
  Values signs;
  signs.resize(texts.size());
  std::uint64_t unlabelled = 0;
  for (std::size_t key = 0; key < texts.size(); ++key) {
    auto found = std::ranges::find(model.classes, texts[key]);
    if (found == model.classes.end() && !is_null_word(texts[key]))
      found = std::ranges::find(model.classes, canonical(texts[key]), canonical);
    signs.integers[key] = found == model.classes.begin() ? -1 : 1;
    if (found != model.classes.end()) continue;
    if (!is_null_word(texts[key]))
      fail("the label ", quote(texts[key]), " is neither ", quote(model.classes[0]), " nor ", quote(model.classes[1]),
           ", which the model knows");
    signs.set_null(key);
    unlabelled += labels.sizes[key];
  }
  if (unlabelled > 0) job.observer().note(cat("left out ", count_of(unlabelled, "row"), " without a label"));
  return side_by_side(job, {model.features.encode(job, table),
                            look_up(job, labels.numbers(job), {"sign", {Type::integer}}, encode(signs))});
}

KeyFrame label_column(const FrameInfo& table, const std::string& label) {
  return Keys::of_frame(table).find({&label, 1});
}

}  // namespace

Classifier Classifier::learn(Job& job, const FrameInfo& table, const std::string& label, bool sparse, Loss loss,
                             const Training& training, Quality* own_quality) {
  const KeyFrame column = label_column(table, label);
  if (column.columns.size() > 1) fail_usage(option("label"), " takes one column");
  const KeyIndex labels = KeyIndex::build(job, column);
  Classifier model{column.field().name, {}, loss, FeatureMap::sparse(), {}};
  const std::vector<std::string> texts = label_texts(labels);
  for (const std::uint32_t key : labels.sorted()) {
    if (!texts[key].empty()) model.classes.push_back(texts[key]);
  }
  if (model.classes.size() > 2) std::erase_if(model.classes, is_null_word);
  if (model.classes.size() != 2) {
    fail("the label ", quote(model.label), " has ",
         model.classes.size() == 1 ? "only the class " + quote(model.classes[0])
                                   : count_of(model.classes.size(), "class", "classes"),
         ", but a linear model tells two apart");
  }
  KeyFrame others{table};
  for (std::uint32_t other = 0; other < table.schema.size(); ++other) {
    if (other != column.columns.front()) others.columns.push_back(other);
  }
  if (!sparse) model.features = FeatureMap::fit(job, others);
  const KeyFrame examples = examples_of(job, model, table, labels);
  model.weights = train_linear(job, examples, loss, training);
  if (own_quality != nullptr) *own_quality = judge(job, examples, model.weights);
  return model;
}

Quality Classifier::test(Job& job, const FrameInfo& table) const {
  return judge(job, examples_of(job, *this, table, KeyIndex::build(job, label_column(table, label))), weights);
}

FrameInfo Classifier::predict(Job& job, const FrameInfo& table) const {
  const FrameInfo scores = score_rows(job, features.encode(job, table), weights).frame;
  const Block padded{Buffer::copy_of(classes[0]), Buffer::copy_of(classes[1])};
  Values values{.storage = Storage::bytes,
                .texts = Array<std::string_view>(std::array{padded[0].view(), padded[1].view()})};
  Schema schema{{"prediction", {}}, scores.schema.front()};
  if (const std::array cells{Cell::of(classes[0], {}), Cell::of(classes[1], {})}; std::ranges::all_of(
          cells, [](const Cell& cell) { return cell.evidence.has(Evidence::integer | Evidence::boolean); })) {
    values = {.integers = Array<std::int64_t>(std::array{cells[0].integer, cells[1].integer})};
    schema.front().type = Reading::of(cells[1].evidence, std::nullopt).type;
  }
  if (loss == Loss::logistic) schema.push_back({"probability", {Type::floating}});
  const ChunkCall call = map_chunks<"learn.decide">(decide, encode(values), loss == Loss::logistic);
  return call.store(job, {{scores, {0}}}, std::move(schema)).frame;
}

Json Classifier::json() const {
  const auto weight_of = [this](std::int64_t index) {
    const auto found = std::ranges::lower_bound(weights.indices, index);
    return found != weights.indices.end() && *found == index ? weights.values[found - weights.indices.begin()] : 0;
  };
  Json model{{"loss", loss_names[static_cast<std::size_t>(loss)]},
             {"label", label},
             {"classes", classes},
             {"bias", weight_of(0)}};
  if (features.is_sparse) {
    std::vector<std::int64_t> indices(weights.indices.begin() + 1, weights.indices.end());
    for (std::int64_t& index : indices) --index;
    model["indices"] = indices;
    model["weights"] = std::span(weights.values).subspan(1);
  }
  std::int64_t next = 1;
  for (const FeatureMap::Source& source : features.sources) {
    std::vector<double> own(source.size());
    for (double& weight : own) weight = weight_of(next++);
    if (!is_utf8(source.column) || !std::ranges::all_of(source.values, is_utf8))
      fail("column ", quote(source.column), " is not UTF-8; see ", option("encoding"));
    model["columns"].push_back(source.is_text
                                   ? Json{{"name", source.column}, {"values", source.values}, {"weights", own}}
                                   : Json{{"name", source.column},
                                          {"mean", source.mean},
                                          {"deviation", source.deviation},
                                          {"weight", own.front()}});
  }
  return model;
}

Classifier Classifier::of_json(const Json& model) {
  const std::size_t loss = std::ranges::find(loss_names, model.at("loss").get<std::string>()) - loss_names.begin();
  Classifier out{model.at("label"),
                 model.at("classes"),
                 static_cast<Loss>(loss),
                 {!model.contains("columns")},
                 {{0}, {model.at("bias").get<double>()}}};
  if (out.features.is_sparse) {
    for (const Json& index : model.at("indices"))
      out.weights.indices.push_back(index.get<std::uint32_t>() + std::int64_t{1});
    for (const Json& weight : model.at("weights")) out.weights.values.push_back(weight);
  }
  for (const Json& column : model.value("columns", Json::array())) {
    const bool is_text = column.contains("values");
    out.features.sources.push_back({column.at("name"), is_text, column.value("mean", 0.0),
                                    column.value("deviation", 1.0),
                                    column.value("values", std::vector<std::string>{})});
    for (const Json& weight : is_text ? column.at("weights") : Json::array({column.at("weight")}))
      out.weights.values.push_back(weight);
    for (std::size_t i = 0; i < out.features.sources.back().size(); ++i)
      out.weights.indices.push_back(std::ssize(out.weights.indices));
  }
  if (loss == loss_names.size() || out.classes.size() != 2 || out.weights.indices.size() != out.weights.values.size())
    fail("its parts do not fit together");
  return out;
}

}  // namespace cleave::core
