#include "graphport/tools/batch/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace graphport::batch {

int UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

uint64_t UsableMemory() {
  uint64_t memory = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  std::ifstream groups("/proc/self/cgroup");
  // A line is "number:controller:group". Version 2 of control groups names no controller.
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    std::filesystem::path group = "/sys/fs/cgroup/" + fields[1];
    for (const std::string_view name : absl::StrSplit(fields[2], '/')) {
      group /= name;
      std::ifstream file(group / (fields[1].empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (uint64_t limit = 0; file >> limit) memory = std::min(memory, limit);
    }
  }
  return memory;
}

}  // namespace graphport::batch
