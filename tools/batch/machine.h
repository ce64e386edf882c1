// How much of the machine this process may use.
#pragma once

#include <cstdint>

namespace graphport::batch {

int UsableCores();

// The physical memory, or less if a control group says so, as under Slurm or in a container.
uint64_t UsableMemory();

}  // namespace graphport::batch
