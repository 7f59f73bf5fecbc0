// A task of your own, over the parts of a split: class_balance examples/flowers.csv species petal_length

#include <cleave/cleave.h>

#include <cmath>
#include <iostream>
#include <map>

struct Tally {
  std::uint64_t rows = 0;
  double sum = 0;

  void serialize(auto& archive) { archive(rows, sum); }
};

/// For each label, the rows that have a value and the sum of those values.
struct SumByLabel {
  using Result = std::map<std::string, Tally>;
  std::string label;
  std::string value;

  Result map(const cleave::Rows& rows) const {
    const auto labels = rows.texts(label);
    const auto values = rows.floats(value);
    Result tallies;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (std::isnan(values[row])) continue;
      Tally& tally = tallies[std::string(labels[row])];
      ++tally.rows;
      tally.sum += values[row];
    }
    return tallies;
  }

  static void reduce(Result& left, const Result& right) {
    for (const auto& [name, tally] : right) left[name] = {left[name].rows + tally.rows, left[name].sum + tally.sum};
  }

  void serialize(auto& archive) { archive(label, value); }
};
CLEAVE_TASK(SumByLabel, "example.sum_by_label");

int main(int count, char** words) try {
  if (count != 4) throw std::runtime_error("usage: class_balance FILE LABEL_COLUMN NUMBER_COLUMN");
  const auto cluster = cleave::Cluster::embedded();
  const auto table = cleave::load(cluster, words[1]);
  for (const auto& part : cleave::split(table, cleave::Ratios{"0.8"}, cleave::Stratified{.by = {words[2]}})) {
    std::cout << part.rows() << " rows\n";
    for (const auto& [name, tally] : cluster.submit(SumByLabel{words[2], words[3]}, part).get()) {
      std::cout << "  " << name << ": " << tally.rows << " rows, mean " << tally.sum / static_cast<double>(tally.rows)
                << "\n";
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
