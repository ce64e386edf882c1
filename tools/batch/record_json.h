// The part of a record that a receipt stores too.
#pragma once

#include "graphport/tools/batch/json_text.h"
#include "graphport/tools/batch/record.h"

namespace graphport::batch {

// The fields that stay true while the output is up to date: sizes, and what the conversion noted.
void PutResults(Json& object, const Record& record);
// Throws Json::exception if one is missing.
void GetResults(const Json& object, Record& record);

}  // namespace graphport::batch
