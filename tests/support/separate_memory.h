// Lets the CPU stand in for a processor that has memory of its own, so that tiles and transfers are tested without one.
#pragma once

#include "core/compute/executor.h"

namespace volmatch::testing {

class SeparateMemory final : public Executor {
 public:
  explicit SeparateMemory(Executor& inner) : SeparateMemory(inner, inner.id()) {}
  SeparateMemory(Executor& inner, std::string id) : inner_(inner), id_(std::move(id)) {}

  std::int64_t downloaded_bytes() const { return downloaded_; }

  std::string id() const override { return id_; }
  std::string description() const override { return inner_.description(); }
  bool shares_host_memory() const override { return false; }
  std::int64_t usable_memory() const override { return inner_.usable_memory(); }
  void reserve(std::int64_t bytes) override { inner_.reserve(bytes); }
  void upload_pieces(void* to, std::size_t bytes, const PieceCopier& fill) override {
    inner_.upload_pieces(to, bytes, fill);
  }
  void download_pieces(const void* from, std::size_t bytes, const PieceCopier& empty) override {
    downloaded_ += std::int64_t(bytes);
    inner_.download_pieces(from, bytes, empty);
  }
  void fill_bytes(void* to, std::uint8_t value, std::size_t bytes) override { inner_.fill_bytes(to, value, bytes); }
  void run_stage(const StageCode& code, const void* stage, const StageRun& run) override {
    inner_.run_stage(code, stage, run);
  }
  void search(const SearchJob& job) override { inner_.search(job); }

 private:
  void* acquire(std::size_t bytes) override { return inner_.allocate(bytes); }
  void release(void* block, std::size_t bytes) noexcept override { inner_.free(block, bytes); }

  Executor& inner_;
  std::string id_;
  std::int64_t downloaded_ = 0;
};

}  // namespace volmatch::testing
