#pragma once

#include <cleave/cleave.h>

#include <cstdint>
#include <vector>

/// A server's logic: each parameter is the mean of what was pushed to it.
struct MeanServer {
  struct Parameter {
    double sum = 0;
    double count = 0;
  };
  using Pushed = double;

  static Parameter start(std::int64_t /*key*/) { return {}; }
  static void apply(Parameter& mean, double value) { mean = {mean.sum + value, mean.count + 1}; }
  static double answer(const Parameter& mean) { return mean.count > 0 ? mean.sum / mean.count : 0; }

  static std::vector<cleave::Column> outputs() { return {{"mean", cleave::Type::floating}}; }
  static void write(const Parameter& mean, cleave::NewColumns& columns) { columns.add_float(0, answer(mean)); }
};

/// A worker's logic: the first epoch learns each item's mean rating, and the second tells how far each rating is off.
struct ItemBias {
  static constexpr bool repeatable = true;

  MeanServer server;

  static cleave::Routine on_record(const cleave::Record& record, cleave::Worker<MeanServer>& worker) {
    const std::int64_t item = record.integer("item");
    if (worker.epoch() == 0) {
      worker.push(item, record.number("rating"));
    } else {
      const double mean = co_await worker.pull_future(item);
      worker.output(record.row(), record.number("rating") - mean);
    }
  }

  static std::vector<cleave::Column> outputs() {
    return {{"row", cleave::Type::integer}, {"off", cleave::Type::floating}};
  }
  static void serialize(auto& /*archive*/) {}
};
CLEAVE_WORKER_LOGIC(ItemBias, "example.item_bias");
