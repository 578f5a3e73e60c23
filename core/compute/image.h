// An image that owns its planes in an executor's memory.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/compute/executor.h"
#include "core/compute/view.h"

namespace volmatch {

template <class T>
class Image {
 public:
  Image() = default;
  /// The values are not initialised.
  Image(Executor& executor, Int3 size, int channels = 1) : executor_(&executor), size_(size), channels_(channels) {
    const std::size_t bytes = values() * sizeof(T);
    data_.reset(static_cast<T*>(executor.allocate(bytes)), [&executor, bytes](T* data) { executor.free(data, bytes); });
  }
  static Image zeros(Executor& executor, Int3 size, int channels = 1) {
    Image image(executor, size, channels);
    executor.fill_bytes(image.data(), 0, image.values() * sizeof(T));
    return image;
  }
  static Image uploaded(Executor& executor, const T* host, Int3 size, int channels = 1) {
    Image image(executor, size, channels);
    executor.upload(image.data(), host, image.values() * sizeof(T));
    return image;
  }
  static Image uploaded(Executor& executor, const std::vector<T>& list) {
    return uploaded(executor, list.data(), {int(list.size()), 1, 1});
  }

  Image(Image&&) noexcept = default;
  Image& operator=(Image&&) noexcept = default;
  /// The same values, not a copy. They live as long as either image.
  Image shared() const { return *this; }

  explicit operator bool() const { return data_ != nullptr; }
  Executor& executor() const { return *executor_; }
  Int3 size() const { return size_; }
  int channels() const { return channels_; }
  std::size_t values() const { return count(size_) * channels_; }
  /// The extent for a stage that uses `take_channel`.
  Int3 all_slices() const { return {size_.x, size_.y, size_.z * channels_}; }
  T* data() const { return data_.get(); }

  View<T> view() const { return {data(), size_}; }
  operator View<T>() const { return view(); }
  operator View<const T>() const { return {data(), size_}; }

  void download_to(T* host) const { executor().download(host, data(), values() * sizeof(T)); }
  std::vector<T> download() const {
    std::vector<T> host(values());
    download_to(host.data());
    return host;
  }

 private:
  Image(const Image&) = default;

  Executor* executor_ = nullptr;
  std::shared_ptr<T> data_;
  Int3 size_;
  int channels_ = 0;
};

using Floats = Image<float>;

}  // namespace volmatch
