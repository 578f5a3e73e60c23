// The CPU's inner loops. Each is compiled for several instruction sets and picks the best one at run time.
#pragma once

#include "core/search/search_job.h"
#include "core/stages/any_stage.h"

namespace volmatch::cpu {

void run_stage(AnyStage stage, Int3 extent, double work);
void block_search(const SearchJob& job);
void sliding_search(const SearchJob& job);
const char* instruction_set();

}  // namespace volmatch::cpu
