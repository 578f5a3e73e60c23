// Features in small integers, laid out so that each processor multiplies many at once.
#pragma once

#include "core/registration/pose/orientation.h"
#include "core/registration/prepare/descriptor.h"

namespace volmatch {

/// A feature of length 1 becomes this long, and after rounding under the root of 127. A dot product then fits a byte,
/// and those of kMostSearchPoints add up within 16 bits.
constexpr float kQuantisedLength = 10.15F;
constexpr int kMostSearchPoints = 256;

/// A signed byte for each channel up to `kKnownChannel`, and zeros.
struct alignas(8) QuantisedFeature {
  std::uint32_t words[2];

  VM_INLINE static QuantisedFeature of(const Orientation& feature, bool is_known) {
    const float scale = kQuantisedLength / greater(1.0F, std::sqrt(feature.squared_length()));
    QuantisedFeature quantised{{0, std::uint32_t(is_known) << 8}};
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel) {
      // Rounds by truncating a positive number, as every processor does alike.
      const int value = int(feature[channel] * scale + 64.5F) - 64;
      quantised.words[channel / 4] |= std::uint32_t(value & 255) << channel % 4 * 8;
    }
    return quantised;
  }
  VM_INLINE std::int16_t operator[](int channel) const {
    return std::int16_t(signed_byte(words[channel / 4], channel % 4));
  }
};

/// Shifts along z are scored so many at a time. They share the work of fetching and masking a point.
constexpr int kShiftSlices = 4;

/// Where a point lies among the cells under the first shift.
struct alignas(16) PlacedPoint {
  int offset;
  int x_and_z;  ///< In one word, since fields of one width are written as vectors.
  /// From `QuantisedCells::factor`, of a feature that is not marked as known.
  QuantisedFeature factor;

  VM_INLINE std::int16_t x() const { return std::int16_t(x_and_z); }
  VM_INLINE int z() const { return x_and_z >> 16; }
};

/// An image of quantised features, whose first kSpareSlices count for nothing. A GPU keeps with each cell those of the
/// next slices, and multiplies four channels at once. A CPU keeps a plane for each pair of channels in the same memory,
/// and multiplies many cells at once.
struct QuantisedCells {
  static constexpr int kSpareSlices = kShiftSlices - 1, kChannels = kShiftSlices * (kKnownChannel + 1) / 2;
  View<std::int16_t> planes;

#ifdef __CUDA_ARCH__
  using Sum = int;
  /// The first four channels of each slice.
  struct alignas(16) Heads {
    std::uint32_t words[kShiftSlices];
  };
  /// The other two channels, with a byte for each slice.
  struct alignas(8) Tails {
    std::uint32_t last, known;
  };
  VM_INLINE Heads* heads() const { return reinterpret_cast<Heads*>(planes.data); }
  VM_INLINE Tails* tails() const { return reinterpret_cast<Tails*>(planes.plane(sizeof(Heads) / 2).data); }

  VM_INLINE static QuantisedFeature factor(QuantisedFeature feature) { return feature; }
  template <class Source>
  VM_INLINE void store(int offset, const Source& feature_in_slice) const {
    Heads head;
    Tails tail{};
    VM_UNROLL
    for (int slice = 0; slice < kShiftSlices; ++slice) {
      const QuantisedFeature feature = feature_in_slice(slice);
      head.words[slice] = feature.words[0];
      tail.last |= (feature.words[1] & 255) << 8 * slice;
      tail.known |= feature.words[1] >> 8 << 8 * slice;
    }
    heads()[offset] = head, tails()[offset] = tail;
  }
#else
  using Sum = std::int16_t;
  // The upper byte of (a + 256 b) (d + 256 c) is a c + b d, once the lower one, a d, is rounded away.
  static constexpr int kPairs = 3;
  VM_INLINE static Sum upper_byte(int value) { return Sum(Sum(value + 128) >> 8); }

  VM_INLINE static QuantisedFeature factor(QuantisedFeature feature) {
    const auto pair = [&](int first) { return std::uint32_t(256 * feature[first] + feature[first + 1]) & 65535; };
    return {{pair(0) | pair(2) << 16, pair(4)}};
  }
  template <class Source>
  VM_INLINE void store(int offset, const Source& feature_in_slice) const {
    const QuantisedFeature feature = feature_in_slice(0);
    for (int pair = 0; pair < kPairs; ++pair)
      planes.plane(pair).data[offset] = Sum(feature[2 * pair] + 256 * feature[2 * pair + 1]);
  }
#endif
};

/// For `Lanes` shifts that lie like the cells from `first` on, and the same in the next slices: the sums of the points'
/// dot products with the cells that they fall on, and the number of those that are known.
template <int Lanes>
struct ShiftSums {
  using Sum = QuantisedCells::Sum;
  QuantisedCells cells;
  int first, first_z;
  int slices;    ///< The others need not be summed.
  Sum x[Lanes];  ///< Of each shift.
  Sum products[kShiftSlices][Lanes] = {}, known[kShiftSlices][Lanes] = {};

  VM_INLINE bool is_in_row(const PlacedPoint& point, int lane) const {
    using Unsigned = std::make_unsigned_t<Sum>;
    return Unsigned(x[lane] + point.x()) < Unsigned(cells.planes.size.x);
  }

#ifdef __CUDA_ARCH__
  VM_INLINE void add(const PlacedPoint& point, bool counts_known) {
    if (!is_in_row(point, 0) || unsigned(first_z + point.z()) >= unsigned(cells.planes.size.z)) return;
    const auto head = load_input<const QuantisedCells::Heads>(cells.heads()[first + point.offset]);
    const auto tail = load_input<const QuantisedCells::Tails>(cells.tails()[first + point.offset]);
    VM_UNROLL
    for (int slice = 0; slice < kShiftSlices; ++slice) {
      products[slice][0] = add_dot_product(head.words[slice], point.factor.words[0], products[slice][0]);
      products[slice][0] = add_dot_product(tail.last, point.factor.words[1] << 8 * slice, products[slice][0]);
      if (counts_known) known[slice][0] = add_dot_product(tail.known, 1U << 8 * slice, known[slice][0]);
    }
  }
#else
  VM_INLINE void add(const PlacedPoint& point, bool counts_known) {
    const Int3 size = cells.planes.size;
    const std::ptrdiff_t area = std::ptrdiff_t{size.x} * size.y, plane = area * size.z;
    const int z = first_z + point.z(), begin = QuantisedCells::kSpareSlices - z, end = lesser(slices, size.z - z);
    // In arrays, or GCC would spread the factors over a vector again for each slice.
    Sum masks[Lanes], a[Lanes], b[Lanes], c[Lanes];
    VM_KEEP_LOOP
    for (int lane = 0; lane < Lanes; ++lane) {
      masks[lane] = is_in_row(point, lane) ? -1 : 0;
      a[lane] = Sum(point.factor.words[0]), b[lane] = Sum(point.factor.words[0] >> 16);
      c[lane] = Sum(point.factor.words[1]);
    }
    VM_UNROLL
    for (int slice = 0; slice < kShiftSlices; ++slice) {
      if (slice < begin || slice >= end) continue;
      const Sum* own = cells.planes.data + (first + point.offset + slice * area);
      VM_KEEP_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        const Sum last = own[2 * plane + lane];
        products[slice][lane] +=
            QuantisedCells::upper_byte(a[lane] * own[lane] + b[lane] * own[plane + lane] + c[lane] * last) &
            masks[lane];
        if (counts_known) known[slice][lane] += QuantisedCells::upper_byte(last) & masks[lane];
      }
    }
  }
#endif
};

}  // namespace volmatch
