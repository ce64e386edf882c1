#include <iostream>

#include "graphport/tools/pipeline/convert.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const absl::Status status = graphport::Convert(argv[1], argv[2]).status();
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
