// Runs a vertex program and a worker's logic on a cluster: iterate 127.0.0.1:7070 EDGES RATINGS

#include <cleave/cleave.h>

#include <iostream>
#include <stdexcept>

#include "item_bias.h"
#include "largest_reachable.h"

int main(int count, char** words) try {
  if (count != 4) throw std::runtime_error("usage: iterate HOST:PORT EDGES RATINGS");
  const auto cluster = cleave::Cluster::connect(words[1]);

  const auto graph = cleave::start_supersteps(LargestReachable{}, {cleave::load(cluster, words[2])}).get();
  cleave::save(graph.vertices, "largest.csv");
  std::cout << graph.program.changes << " changes in " << graph.supersteps << " supersteps\n";

  const auto ratings = cleave::load(cluster, words[3]);
  const auto learned = cleave::start_workers(ItemBias{}, {ratings, cleave::key_ranges(ratings, "item", 4)},
                                             cleave::Option{"epochs", "2"})
                           .get();
  cleave::save(learned.model, "means.csv");
  cleave::save(learned.output, "off.csv");
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
