// Prepares a file's pieces on all cores while one of them writes.
#pragma once

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <vector>

namespace volmatch::io {

/// Calls `prepare(index, piece)` side by side and `write(piece)` in order. A `Piece` is used again, with its buffers.
template <class Piece>
void write_pieces_in_order(std::int64_t count, const auto& prepare, const auto& write) {
  // More cores than this would only wait for the disk.
  constexpr int kMostPieces = 64;
  std::vector<Piece> pieces(std::min(tbb::this_task_arena::max_concurrency() + 2, kMostPieces));
  std::int64_t next = 0;
  const auto number = [&](tbb::flow_control& control) {
    if (next == count) control.stop();
    return next++;
  };
  const auto prepare_one = [&](std::int64_t index) {
    Piece* piece = &pieces[index % pieces.size()];
    prepare(index, *piece);
    return piece;
  };
  tbb::parallel_pipeline(
      pieces.size(),
      tbb::make_filter<void, std::int64_t>(tbb::filter_mode::serial_in_order, number) &
          tbb::make_filter<std::int64_t, Piece*>(tbb::filter_mode::parallel, prepare_one) &
          tbb::make_filter<Piece*, void>(tbb::filter_mode::serial_in_order, [&](Piece* piece) { write(*piece); }));
}

}  // namespace volmatch::io
