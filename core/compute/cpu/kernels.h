// The CPU's inner loops. Each is compiled for several instruction sets and picks the best one at run time.
#pragma once

namespace volmatch {

struct SearchJob;

namespace cpu {

enum class VectorWidth { kNone, kAvx2, kAvx512 };

VectorWidth vector_width();
const char* instruction_set();

void block_search(const SearchJob& job);
void sliding_search(const SearchJob& job);

}  // namespace cpu
}  // namespace volmatch
