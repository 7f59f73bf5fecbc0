#include "iterate/learn/linear.h"

#include "base/integer_table.h"
#include "base/radix_sort.h"
#include "base/text.h"
#include "cleave/worker_logic.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "iterate/frames.h"
#include "iterate/learn/mini_batch.h"
#include "mrtask/runtime/task.h"
#include "split/frame_splitter.h"

namespace cleave::core {
namespace {

/// AdaGrad on features that are scaled by the largest value seen, so that no unit needs tuning. The model is a running
/// average that forgets the early steps.
struct WeightServer {
  struct Parameter {
    float value = 0;
    float squares = 0;
    float largest = 0;
    float average = 0;
    float updates = 0;
  };
  struct Pushed {
    float gradient = 0;
    float largest = 0;
  };

  /// 0 where a push is the step itself.
  float rate = 0;

  static Parameter start(std::int64_t /*key*/) { return {}; }
  static float answer(const Parameter& weight) { return weight.value; }

  void apply(Parameter& weight, const Pushed& push) const {
    if (rate == 0) {
      weight.value -= push.gradient;
    } else {
      if (push.largest > weight.largest) {
        const float shrink = std::exchange(weight.largest, push.largest) / push.largest;
        weight = {weight.value * shrink, weight.squares * shrink * shrink, push.largest, weight.average * shrink,
                  weight.updates};
      }
      const float gradient = push.gradient / weight.largest;
      weight.squares += gradient * gradient;
      weight.value -= rate * gradient / (weight.largest * std::sqrt(weight.squares + 1));
    }
    weight.average += (weight.value - weight.average) * 4 / (++weight.updates + 3);
  }

  static std::vector<Column> outputs() { return {{"weight", Type::floating}}; }
  static void write(const Parameter& weight, NewColumns& columns) { columns.add_float(0, weight.average); }
  void serialize(auto& archive) { archive(rate); }
};

class LinearLogic : public MiniBatchLogic {
 public:
  using Own = cleave::Worker<WeightServer>;

  WeightServer server;
  Loss loss = Loss::logistic;
  float positive_weight = 1;
  /// Caps the steps of passive-aggressive updates.
  float aggressiveness = 0;

  void on_record(const Record& record, Own& /*worker*/) {
    const double sign = record.number("sign");
    if (std::isnan(sign)) return;
    for_each_feature(record.text("features"), [this](const Feature& feature) {
      indices_.push_back(feature.index);
      values_.push_back(feature.value);
    });
    rows_.push_back({static_cast<float>(sign), indices_.size()});
  }

  void on_answer(std::int64_t /*key*/, float weight, Own& worker) {
    weights_.push_back(weight);
    if (weights_.size() < keys_.size()) return;
    CLEAVE_ASSERT(weights_.size() == keys_.size() && values_.size() == places_.size());
    Array<WeightServer::Pushed> pushes(keys_.size(), {});
    for (std::size_t row = 0, begin = 0; row < rows_.size(); begin = rows_[row++].end)
      learn(rows_[row], begin, pushes, worker.workers());
    for (std::size_t i = 0; i < pushes.size(); ++i) worker.push(keys_.keys()[i], pushes[i]);
    keys_.clear();
    indices_.clear();
    values_.clear();
    weights_.clear();
    rows_.clear();
  }

  void serialize(auto& archive) { archive(server, loss, positive_weight, aggressiveness); }

 private:
  struct Row {
    float sign;
    std::size_t end;
  };

  float step_size(float margin, float shortfall, float norm) const {
    if (loss == Loss::passive_aggressive) return std::min(aggressiveness, shortfall / norm);
    if (loss == Loss::hinge) return margin < 1 ? 1.F : 0.F;
    return 1 / (1 + std::exp(margin));
  }

  void learn(const Row& row, std::size_t begin, Array<WeightServer::Pushed>& pushes, std::size_t workers) {
    float margin = 0;
    float norm = 0;
    for (std::size_t i = begin; i < row.end; ++i) {
      margin += row.sign * weights_[places_[i]] * values_[i];
      norm += values_[i] * values_[i];
    }
    const float weight = row.sign > 0 ? positive_weight : 1;
    const float shortfall = std::max(0.F, 1 - margin);
    losses_ += weight * (std::isfinite(margin) ? shortfall : INFINITY);
    seen_ += weight;
    const bool steps = loss == Loss::passive_aggressive;
    const float pull = weight * row.sign * step_size(margin, shortfall, norm);
    // A passive-aggressive step counts at once for this worker, and the server takes the mean of the workers' steps.
    const float share = steps ? pull / static_cast<float>(workers) : pull;
    for (std::size_t i = begin; i < row.end; ++i) {
      WeightServer::Pushed& push = pushes[places_[i]];
      push = {push.gradient - share * values_[i], std::max(push.largest, std::abs(values_[i]))};
      if (steps) weights_[places_[i]] += pull * values_[i];
    }
  }

  Array<float> values_;
  Array<float> weights_;
  Array<Row> rows_;
};
CLEAVE_WORKER_LOGIC(LinearLogic, "cleave.linear");

struct Score {
  static constexpr std::string_view name = "learn.score";
  KeyFrame features;
  Weights weights;
  SetId set = 0;
  IntegerTable places{};

  void setup(Work& /*work*/) {
    const bool is_dense = !weights.indices.empty() && weights.indices.back() < 16 * std::ssize(weights.indices);
    places = IntegerTable(is_dense ? weights.indices.back() + 1 : 0);
    places.intern(weights.indices, Array<std::uint32_t>(weights.indices.size()).data());
  }
  std::vector<Need> needs(std::size_t chunk) const { return features.needs(chunk); }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    Values scores{Storage::floats};
    for (const std::string_view row : decode(inputs.front()).texts) {
      double score = 0;
      for_each_feature(row, [&](const Feature& feature) {
        if (const std::uint32_t place = places.find(feature.index); place != IntegerTable::absent)
          score += weights.values[place] * feature.value;
      });
      scores.floats.push_back(score);
    }
    work.put(set, chunk, {encode(scores)}, Keep::while_room);
  }
  void serialize(auto& archive) { archive(features, weights, set); }
};

}  // namespace

void fail_diverged(double rate) {
  fail("the model diverged: its error grew instead of falling; lower ", option("rate"), " from ", Json(rate).dump());
}

Gathered train_in_batches(Job& job, const UserTaskCall& logic, const KeyFrame& records, std::uint64_t seed,
                          const WorkersOptions& options, double rate) {
  Plan plan = Plan::whole(records.frame.layout, "");
  plan.passes.front().shuffle = seed;
  const FrameInfo shuffled = split_frame(job, {records.frame, records.columns}, plan).front();
  const WorkersResult result = run_workers(job, logic, shuffled, options);
  job.release(shuffled.set);
  // A model that knows nothing has a mean loss of 1.
  const Gathered report(job, {result.output, {0, 1}});
  if (!(report.sum(0) <= 10 * report.sum(1))) fail_diverged(rate);
  return {job, {result.model, {0, 1}}};
}

Weights train_linear(Job& job, const KeyFrame& examples, Loss loss, const Training& training, double positive_weight) {
  CLEAVE_ASSERT(examples.columns.size() == 2 && training.shards > 0);
  const std::uint64_t rows = examples.frame.layout.rows();
  const bool steps = loss == Loss::passive_aggressive;
  const double usual_rate = steps ? 0.01 : 0.3;
  const double rate = training.rate > 0 ? training.rate : usual_rate;
  LinearLogic logic;
  logic.server.rate = steps ? 0.F : static_cast<float>(rate);
  logic.loss = loss;
  logic.positive_weight = static_cast<float>(positive_weight);
  logic.aggressiveness = static_cast<float>(rate);
  // Some hundred rounds are needed whatever the size, and a large table needs few passes.
  const WorkersOptions options{
      .shards = training.shards,
      .epochs = training.epochs > 0 ? training.epochs : std::clamp<std::uint64_t>(250'000 / (rows + 1), 2, 40),
      .batch = std::clamp<std::uint64_t>(rows / training.shards / 128, 4, 1024)};
  const Gathered model = train_in_batches(job, call_of(logic), examples, training.seed, options, rate);
  const Values keys = model.column(0);
  const Values values = model.column(1);
  if (!std::ranges::all_of(values.floats, [](double weight) { return std::isfinite(weight); })) fail_diverged(rate);
  return {{keys.integers.begin(), keys.integers.end()}, {values.floats.begin(), values.floats.end()}};
}

KeyFrame score_rows(Job& job, const KeyFrame& features, const Weights& weights) {
  job.stage("scoring");
  const KeyFrame scores{features.frame.beside(job.new_set(), {{"score", {Type::floating}}}), {0}};
  run(job, Score{features.only(0), weights, scores.frame.set}, scores.frame.homes);
  return scores;
}

Quality judge(Job& job, const KeyFrame& examples, const Weights& weights) {
  const Values scores = Gathered(job, score_rows(job, examples, weights)).column(0);
  const Values signs = Gathered(job, examples.only(1)).column(0);
  CLEAVE_ASSERT(scores.size() == signs.size());
  struct Judged {
    double score;
    bool positive;
  };
  Array<Judged> rows;
  double right = 0;
  for (std::size_t row = 0; row < signs.size(); ++row) {
    if (signs.is_null(row)) continue;
    rows.push_back({scores.floats[row], signs.integers[row] > 0});
    right += rows.back().positive == (rows.back().score > 0) ? 1 : 0;
  }
  radix_sort(rows, [](const Judged& row) { return ordinal_of(row.score); });
  // The pairs in which the positive row scores higher, with a tie as half.
  double pairs = 0;
  double negatives = 0;
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    double tied_positives = 0;
    for (; end < rows.size() && ordinal_of(rows[end].score) == ordinal_of(rows[begin].score); ++end)
      tied_positives += rows[end].positive ? 1 : 0;
    const double tied_negatives = static_cast<double>(end - begin) - tied_positives;
    pairs += tied_positives * (negatives + tied_negatives / 2);
    negatives += tied_negatives;
  }
  const auto count = static_cast<double>(rows.size());
  return {rows.size(), right / count, pairs / (negatives * (count - negatives))};
}

}  // namespace cleave::core
