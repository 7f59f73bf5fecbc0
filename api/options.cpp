#include "api/options.h"

#include <array>

namespace cleave::core {

std::span<const OptionInfo> all_options() {
  using enum Takes;
  static constexpr auto options = std::to_array<OptionInfo>({
      {"Sizes", "ratios", text, "LIST", "0.8, 0.7,0.15, 80%, 70,15,15 or 8:1:1"},
      {"Sizes", "sizes", text, "LIST", "counts of rows, such as rest,1000,1000"},
      {"Sizes", "test", text, "SIZE", "a ratio, rounded up, or a count of rows; train gets the rest"},
      {"Sizes", "valid", text, "SIZE", "likewise, with --test"},
      {"Sizes", "folds", text, "K", "K equal parts"},
      {"Sizes", "allow-empty", nothing, "", "let a part have no rows"},

      {"Method", "in-order", nothing, "", "the first rows go to the first part"},
      {"Method", "stratify", columns, "COLS", "every part gets the same mix of these values"},

      {"Method", "bins", texts, "COL=N", "stratify by N bins of a column of numbers"},
      {"Method", "group", columns, "COLS", "rows with equal keys stay together"},
      {"Method", "linked", columns, "COLS", "rows that are equal in any one of these stay together"},
      {"Method", "hash", columns, "COLS", "by the key alone, so a row keeps its part when the table changes"},
      {"Method", "time", columns, "COL", "earlier times go to earlier parts"},
      {"Time", "cuts", text, "LIST", "in place of sizes: the times that start the next parts"},
      {"Time", "gap", text, "LENGTH", "set aside the rows just before each cut, such as 7d"},
      {"Time", "per", columns, "COLS", "each key's rows are cut by time"},
      {"Time", "last", text, "LIST", "in place of sizes: each key's last K, or V,K, rows"},
      {"Time", "window", text, "W", "a pair trains on its last W blocks"},
      {"With any method", "pairs", nothing, "", "train and test for each fold"},
      {"With any method", "repeats", text, "R", "R splits, with the seed counted up"},
      {"With any method", "holdout", path, "FILE", "rows whose key stands in FILE go to a part holdout"},
      {"With any method", "on", columns, "COLS", "that key"},
      {"With any method", "tag", text, "COL", "one table, with the part's name in a new column"},
      {"Partition", "parts", text, "N", "N runs of rows, or with --hash or --range N parts"},
      {"Partition", "rows", text, "N", "runs of N rows"},
      {"Partition", "by", columns, "COLS", "a folder COL=value for each value"},
      {"Partition", "keep-key", nothing, "", "Parquet and Arrow files keep those columns"},
      {"Partition", "range", columns, "COL", "contiguous ranges of keys, as even as can be"},
      {"Partition", "weight", text, "COL", "even out this column's sum, and not the rows"},
      {"Partition", "max-width", text, "F", "no range of integers is over F times as wide as the mean"},
      {"Parts", "seed", text, "N", "0 by default"},
      {"Parts", "names", text, "LIST", "the parts' names"},
      {"Parts", "shuffle", nothing, "", "reorder the rows of each part"},

      {"Writing", "output", path, "PATH", "where to write; - is standard output", 'o'},
      {"Writing", "to", text, "FORMAT", "csv, tsv, jsonl, parquet, arrow, csv.gz, jsonl.zst and so on"},
      {"Writing", "rows-per-file", text, "N", "each part is a folder of files of N rows"},
      {"Writing", "per-file", nothing, "", "each part is a folder with a file for each input file"},
      {"Writing", "only", text, "NAME", "write just this part"},
      {"Writing", "manifest", path, "PATH", "the manifest is here, and not in the folder"},
      {"Writing", "force", nothing, "", "replace an earlier result"},
      {"Writing", "dry-run", nothing, "", "show what would be written"},
      {"Frames", "as", text, "NAME", "call the frames NAME.train and so on"},
      {"Rows", "lines", text, "N", "how many rows; 10 by default", 'n'},

      {"Reading", "format", text, "FORMAT", "csv, tsv, jsonl, libsvm, parquet or arrow, whatever the extension"},
      {"Reading", "sep", text, "TEXT", "the separator, such as ';', '\\t', '::' or '\\x01'"},
      {"Reading", "header", nothing, "", "the first row names the columns"},
      {"Reading", "no-header", nothing, "", "the first row is data"},
      {"Reading", "no-quotes", nothing, "", "quotes are plain characters"},
      {"Reading", "skip", text, "N", "exactly N lines stand above the table"},
      {"Reading", "null", texts, "TEXT", "this is null in every column"},
      {"Reading", "type", texts, "COL=TYPE", "bool, int, float, decimal, text, binary, uuid, date or timestamp"},
      {"Reading", "date-format", text, "FORMAT", "such as %d/%m/%Y"},
      {"Reading", "encoding", text, "NAME", "such as windows-1252 or utf-16"},
      {"Reading", "columns", columns, "COLS", "keep only these, in this order"},
      {"Reading", "skip-bad-rows", nothing, "", "set rows with the wrong number of fields, or bad JSON, aside"},
      {"Reading", "keep-blank-rows", nothing, "", "read bare separators as a row of nulls"},

      {"Running", "threads", text, "N", "all cores by default"},
      {"Running", "memory", text, "SIZE", "for data that must be held; 80% of the machine's by default"},
      {"Running", "temp-dir", path, "DIR", "for data that does not fit"},
      {"On a cluster", "cluster", text, "HOST:PORT", "any node of a running cluster"},
      {"On a cluster", "rendezvous", path, "FILE", "or the file that its nodes were started with"},
      {"On a cluster", "wait-nodes", text, "N", "wait until this many have joined"},
      {"On a cluster", "wait-seconds", text, "N", "for how long; 60 by default"},
      {"On a cluster", "secret-file", path, "FILE", "~/.config/cleave/secret by default"},
      {"On a cluster", "local-nodes", text, "N", "or start N daemons for this command"},
      {"On a cluster", "copies", text, "N", "of each chunk, on local nodes"},
      {"On a cluster", "plugin", texts, "LIB", "a library of tasks, for local nodes"},
      {"Files that the nodes do not see", "upload", nothing, "", "this process reads the files"},
      {"Files that the nodes do not see", "download", nothing, "", "this process writes the files"},
      {"Every command", "chunk-size", text, "SIZE", "bytes of input in each chunk, such as 4MiB"},
      {"Every command", "json", nothing, "", "print the result as JSON"},
      {"Every command", "quiet", nothing, "", "print no summary, notes or progress", 'q'},
      {"Every command", "verbose", nothing, "", "log each stage", 'v'},
  });
  return options;
}

}  // namespace cleave::core
