// Parses the bulk of a large text on all cores, before it is known to be a graph's.
//
// No token spans lines, so parsing can start at any line. Printers put each field of a graph on a
// line with a known indentation; such lines are taken for just that. It is only a guess: the reader
// uses a run if it arrives at the run's first token while in a graph, and otherwise parses the text
// itself, which is also how every error is found.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/wire/document.h"

namespace graphport::text {

// Consecutive repeated fields of a graph.
struct ParsedRun {
  const char* text_begin;  // The first token.
  const char* text_end;    // The token after the last.
  size_t wire_size;
};

struct ParsedChunk {
  std::vector<ParsedRun> runs;
  Buffer wire;  // The runs' bytes, one after another.
};

// In the order of the text. The cuts do not depend on the number of threads.
std::vector<ParsedChunk> ReadAhead(std::string_view text, wire::Root root);

}  // namespace graphport::text
