// Combines what two sources say about one type.
#pragma once

#include "graphport/ir/pool.h"

namespace graphport::ops {

// The most exact type that covers both. Refuses types of different kinds or elements.
const Type* Widen(const Type* a, const Type* b, Pool& pool);

// `trusted`, with what it leaves open taken from `other`. Either may be null.
const Type* Refine(const Type* trusted, const Type* other, Pool& pool);

// Whether no rank or size that both know differs.
bool ShapesAgree(const Type& a, const Type& b);

// The type's kind, element and rank, without its sizes. It may be null.
const Type* WithoutSizes(const Type* type, Pool& pool);

// Without spelling or layout, so that equal types are one pointer. It may be null.
const Type* Canonical(const Type* type, Pool& pool);

}  // namespace graphport::ops
