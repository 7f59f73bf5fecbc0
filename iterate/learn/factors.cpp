#include "iterate/learn/factors.h"

#include "base/key_table.h"
#include "base/text.h"
#include "cleave/worker_logic.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "iterate/frames.h"
#include "iterate/learn/mini_batch.h"
#include "mrtask/runtime/task.h"
#include "mrtask/store/statistics.h"
#include "mrtask/user/user_code.h"
#include "split/frame_splitter.h"
#include "split/keys/key_index.h"

namespace cleave::core {
namespace {

using Floats = std::vector<float>;

/// AdaGrad with one step size for each user and item. Keys are twice their numbers, plus 1 for an item.
struct VectorServer {
  struct Parameter {
    Floats values;
    float squares = 0;

    void serialize(auto& archive) { archive(values, squares); }
  };
  using Pushed = Floats;

  std::uint64_t rank = 0;
  float rate = 0;
  std::uint64_t seed = 0;

  Parameter start(std::int64_t key) const {
    Parameter vector{Floats(rank + 1)};
    Random random(draw(mix(seed), key));
    for (float& value : std::span(vector.values).subspan(1))
      value = (static_cast<float>(random.next_below(2001)) - 1000) / 10'000;
    return vector;
  }
  static Floats answer(const Parameter& vector) { return vector.values; }
  void apply(Parameter& vector, const Floats& gradient) const {
    vector.squares += std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.F);
    const float step = rate / std::sqrt(vector.squares + 1);
    for (std::size_t i = 0; i < gradient.size(); ++i) vector.values[i] -= step * gradient[i];
  }

  static std::vector<Column> outputs() { return {{"vector", Type::binary}}; }
  static void write(const Parameter& vector, NewColumns& columns) {
    columns.add_text(0, {reinterpret_cast<const char*>(vector.values.data()), vector.values.size() * sizeof(float)});
  }
  void serialize(auto& archive) { archive(rank, rate, seed); }
};

float product_of(const float* user, const float* item, std::size_t rank) {
  return std::inner_product(user + 1, user + 1 + rank, item + 1, user[0] + item[0]);
}

/// Learns standardised ratings.
class FactorLogic : public MiniBatchLogic {
 public:
  using Own = cleave::Worker<VectorServer>;

  VectorServer server;
  double mean = 0;
  double deviation = 1;
  /// The weight of a vector's L2 penalty, which is divided among its ratings.
  float penalty = 0;

  void on_record(const Record& record, Own& /*worker*/) {
    if (record.is_null("rating")) return;
    ratings_.push_back(static_cast<float>((record.number("rating") - mean) / deviation));
    indices_.append(std::array{2 * record.integer("user"), 2 * record.integer("item") + 1});
    shares_.append(std::array{penalty / static_cast<float>(record.integer("user_rows")),
                              penalty / static_cast<float>(record.integer("item_rows"))});
  }

  void on_answer(std::int64_t /*key*/, const Floats& vector, Own& worker) {
    vectors_.append(vector);
    const std::size_t width = vector.size();
    if (vectors_.size() < keys_.size() * width) return;
    CLEAVE_ASSERT(vectors_.size() == keys_.size() * width && places_.size() == 2 * ratings_.size());
    Array<float> gradients(vectors_.size(), 0);
    for (std::size_t row = 0; row < ratings_.size(); ++row, ++seen_) {
      const float error =
          product_of(&vectors_[places_[2 * row] * width], &vectors_[places_[2 * row + 1] * width], width - 1) -
          ratings_[row];
      losses_ += error * error;
      for (const std::size_t end : {2 * row, 2 * row + 1}) {
        const std::size_t own = places_[end] * width;
        const std::size_t other = places_[end ^ 1] * width;
        for (std::size_t i = 0; i < width; ++i)
          gradients[own + i] += error * (i == 0 ? 1 : vectors_[other + i]) + shares_[end] * vectors_[own + i];
      }
    }
    for (std::size_t i = 0; i < keys_.size(); ++i)
      worker.push(keys_.keys()[i], Floats(&gradients[i * width], &gradients[i * width] + width));
    keys_.clear();
    indices_.clear();
    for (Array<float>* list : {&ratings_, &shares_, &vectors_}) list->clear();
  }

  void serialize(auto& archive) { archive(server, mean, deviation, penalty); }

 private:
  Array<float> ratings_;
  Array<float> shares_;
  Array<float> vectors_;
};
CLEAVE_WORKER_LOGIC(FactorLogic, "cleave.factors");

struct Errors {
  double squares = 0;
  double rows = 0;
};

struct PredictRatings {
  static constexpr std::string_view name = "learn.predict_ratings";
  FactorModel model;
  KeyFrame table;
  SetId set = 0;
  std::array<KeyTable, 2> ids{};

  void setup(Work& /*work*/) {
    for (std::size_t side = 0; side < 2; ++side) {
      for (const std::string& id : model.sides[side].ids) ids[side].intern(id);
    }
  }
  std::vector<Need> needs(std::size_t chunk) const { return table.needs(chunk); }

  Errors map(Work& work, std::size_t chunk, const Block& inputs) const {
    const Floats average(model.rank + 1);
    std::array<Array<const float*>, 2> vectors;
    for (std::size_t side = 0; side < 2; ++side) {
      const Buffer texts = as_texts(table.field(side).type, inputs[side]);
      Array<std::uint32_t> numbers(rows_of(texts));
      ids[side].find(decode(texts).texts, numbers.data());
      for (const std::uint32_t number : numbers)
        vectors[side].push_back(number == KeyTable::absent ? average.data()
                                                           : &model.sides[side].vectors[number * average.size()]);
    }
    const Array<double> ratings =
        inputs.size() > 2 ? as_doubles(table.field(2).type, decode(inputs[2])) : Array<double>(vectors[0].size(), NAN);
    Values predictions{Storage::floats};
    Errors errors;
    for (std::size_t row = 0; row < ratings.size(); ++row) {
      predictions.floats.push_back(model.mean + product_of(vectors[0][row], vectors[1][row], model.rank));
      if (!std::isnan(ratings[row]))
        errors = {errors.squares + std::pow(predictions.floats.back() - ratings[row], 2), errors.rows + 1};
    }
    work.put(set, chunk, {inputs[0], inputs[1], encode(predictions)}, Keep::while_room);
    return errors;
  }
  static void reduce(Errors& left, const Errors& right) {
    left = {left.squares + right.squares, left.rows + right.rows};
  }
  void serialize(auto& archive) { archive(model, table, set); }
};

KeyFrame first_columns(const FrameInfo& table, bool with_ratings) {
  if (table.schema.size() < (with_ratings ? 3 : 2)) {
    fail("ratings have user, item and rating as their first columns, but the table has ",
         count_of(table.schema.size(), "column"), "; check ", option("sep"));
  }
  if (with_ratings && !table.schema[2].type.is_number()) {
    fail("the third column, ", quote(table.schema[2].name), ", is the rating, but is of type ",
         name_of(table.schema[2].type.kind), "; choose the columns with ", option("columns"));
  }
  return {table, with_ratings ? std::vector<std::uint32_t>{0, 1, 2} : std::vector<std::uint32_t>{0, 1}};
}

/// Numbers the users and the items, and adds to each rating how many ratings its user and its item have.
KeyFrame number_ratings(Job& job, const KeyFrame& table, FactorModel& model) {
  std::vector<KeyFrame> columns{table.only(2)};
  for (std::size_t side = 0; side < 2; ++side) {
    const KeyIndex index = KeyIndex::build(job, Keys::of_frame(table.frame).find({&table.field(side).name, 1}));
    const Values ids = index.values(0);
    Array<std::uint32_t> sizes;
    for (std::size_t key = 0; key < index.size(); ++key) {
      if (is_missing(ids, key))
        fail("column ", quote(table.field(side).name), " is null in ", count_of(index.sizes[key], "row"),
             ", but each rating needs a user and an item");
      model.sides[side].ids.push_back(text_of(table.field(side).type, ids, key));
      sizes.push_back(std::min<std::uint64_t>(index.sizes[key], UINT32_MAX));
    }
    columns.push_back(table.with(index.numbers(job)));
    columns.push_back(table.with(index.translate(job, sizes)));
  }
  KeyFrame records = side_by_side(job, columns);
  const std::array names{"rating", "user", "user_rows", "item", "item_rows"};
  CLEAVE_ASSERT(records.frame.schema.size() == names.size());
  for (std::size_t i = 0; i < names.size(); ++i) records.frame.schema[i].name = names[i];
  return records;
}

FactorModel fit(Job& job, const FrameInfo& table, std::size_t rank, const Training& training, double penalty) {
  const KeyFrame columns = first_columns(table, true);
  const Summary ratings = summarise(job, table)[2];
  if (ratings.values == 0 || !std::isfinite(ratings.mean + ratings.spread))
    fail("column ", quote(columns.field(2).name), " has no ratings, or infinite ones");
  const auto [mean, deviation] = moments_of(ratings);
  FactorModel model{rank, mean, {}, penalty};
  const KeyFrame records = number_ratings(job, columns, model);

  const double rate = training.rate > 0 ? training.rate : 0.5;
  FactorLogic logic;
  logic.server = {rank, static_cast<float>(rate), training.seed};
  logic.mean = mean;
  logic.deviation = deviation;
  logic.penalty = static_cast<float>(penalty);
  const WorkersOptions options{.shards = training.shards,
                               .epochs = training.epochs > 0 ? training.epochs : 30,
                               .batch = std::clamp<std::uint64_t>(ratings.values / training.shards / 32, 4, 4096)};
  const Gathered learned = train_in_batches(job, call_of(logic), records, training.seed, options, rate);
  const Values keys = learned.column(0);
  const Values vectors = learned.column(1);
  CLEAVE_ASSERT(keys.size() <= model.sides[0].ids.size() + model.sides[1].ids.size());
  for (FactorModel::Side& side : model.sides) side.vectors.resize(side.ids.size() * (rank + 1));
  for (std::size_t i = 0; i < keys.size(); ++i) {
    float* own = &model.sides[keys.integers[i] % 2].vectors[keys.integers[i] / 2 * (rank + 1)];
    std::memcpy(own, vectors.texts[i].data(), vectors.texts[i].size());
    for (std::size_t j = 0; j <= rank; ++j)
      own[j] *= static_cast<float>(j == 0 ? logic.deviation : std::sqrt(logic.deviation));
    if (!std::isfinite(product_of(own, own, rank))) fail_diverged(rate);
  }
  return model;
}

/// The penalty that fits normal factors: the variance of the noise over that of a factor.
double choose_penalty(Job& job, const FrameInfo& table, std::size_t rank, Training training) {
  const std::uint64_t rows = table.layout.rows();
  const Summary ratings = summarise(job, first_columns(table, true).frame)[2];
  const double heaviest = 3 * std::sqrt(static_cast<double>(rank));
  if (ratings.values < 100 || !(ratings.spread > 0)) return heaviest;
  const auto parts = split_frame(
      job, RowSource::of_frame(table),
      Plan::one_pass(Assignment::at_random(table.layout, {rows - rows / 10, rows / 10}, training.seed), {"", ""}));
  training.epochs = 10;
  const double rmse = fit(job, parts.front(), rank, training, heaviest / 10).rmse(job, parts.back());
  const double noise_share = std::isnan(rmse) ? 1 : std::min(1.0, std::pow(rmse / moments_of(ratings).second, 2));
  return std::ceil(1000 * heaviest * noise_share) / 1000;
}

}  // namespace

FactorModel FactorModel::learn(Job& job, const FrameInfo& table, std::size_t rank, const Training& training,
                               std::optional<double> penalty) {
  return fit(job, table, rank, training, penalty ? *penalty : choose_penalty(job, table, rank, training));
}

FrameInfo FactorModel::predict(Job& job, const FrameInfo& table) const {
  const KeyFrame columns = first_columns(table, false);
  Schema schema = columns.schema();
  add_outputs({{"prediction", Type::floating}}, schema);
  FrameInfo predictions = table.beside(job.new_set(), std::move(schema));
  run(job, PredictRatings{*this, columns, predictions.set}, table.homes);
  return predictions;
}

double FactorModel::rmse(Job& job, const FrameInfo& table) const {
  const Errors errors = run(job, PredictRatings{*this, first_columns(table, true), job.new_set()}, table.homes);
  return std::sqrt(errors.squares / errors.rows);
}

Json FactorModel::json() const {
  Json model{{"rank", rank}, {"mean", mean}};
  for (std::size_t side = 0; side < 2; ++side)
    model[side == 0 ? "users" : "items"] = {{"ids", sides[side].ids}, {"vectors", sides[side].vectors}};
  return model;
}

FactorModel FactorModel::of_json(const Json& model) {
  FactorModel out{model.at("rank").get<std::uint32_t>(), model.at("mean")};
  for (std::size_t side = 0; side < 2; ++side) {
    const Json& own = model.at(side == 0 ? "users" : "items");
    out.sides[side] = {own.at("ids"), own.at("vectors")};
    if (out.sides[side].vectors.size() != out.sides[side].ids.size() * (out.rank + 1) || out.sides[side].ids.empty())
      fail("its parts do not fit together");
  }
  return out;
}

}  // namespace cleave::core
