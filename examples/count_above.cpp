// Runs a task on a frame of a running cluster: count_above 127.0.0.1:7070 flowers height 40

#include "count_above.h"

#include <iostream>

int main(int count, char** words) try {
  if (count != 5) throw std::runtime_error("usage: count_above HOST:PORT FRAME COLUMN LIMIT");
  const auto cluster = cleave::Cluster::connect(words[1]);
  std::cout << cluster.submit(CountAbove{words[3], std::stod(words[4])}, cluster.frame(words[2])).get() << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
