#pragma once

// Tells a job's ReadAhead what it cannot learn from single reads. Inputs on a disk are passed over.

#include "io/read_ahead.h"
#include "io/table/table.h"

namespace cleave::core {

/// The head of inputs[item] is about to be read, and then those of the inputs after it.
void expect_heads(const Work& work, std::span<const Input> inputs, std::size_t item);

/// Lasts for one pass over a table's pieces on one node, after which the files are read anew.
class TablePass {
 public:
  TablePass(const Work& work, std::span<const TableFile> files);
  ~TablePass() { read_ahead_->clear(); }
  TablePass(const TablePass&) = delete;
  TablePass& operator=(const TablePass&) = delete;

 private:
  std::shared_ptr<ReadAhead> read_ahead_;
};

}  // namespace cleave::core
