// Three-component vectors, matrices and affine maps that compile for the host and for the GPU.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define VM_INLINE __host__ __device__ __forceinline__
#else
#define VM_INLINE inline __attribute__((always_inline))
#endif

// For a short loop that is to be vectorised, which unrolling it first would prevent.
#ifdef __CUDACC__
#define VM_KEEP_LOOP
#else
#define VM_KEEP_LOOP _Pragma("GCC unroll 1")
#endif

#if defined(__CUDA_ARCH__)
#define VM_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define VM_UNROLL
#else
#define VM_UNROLL _Pragma("GCC unroll 32")
#endif

namespace volmatch {

// Unlike fmin and fmax, these vectorise, and treat NaN alike on every processor: they return `a`.
template <class T>
VM_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
VM_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}
template <class T>
VM_INLINE constexpr T clamped(T value, T low, T high) {
  return lesser(greater(value, low), high);
}
template <class T>
VM_INLINE constexpr T squared(T value) {
  return value * value;
}
template <class T>
VM_INLINE constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
struct Vec3 {
  using Scalar = T;
  T x{}, y{}, z{};

  VM_INLINE static constexpr Vec3 all(T value) { return {value, value, value}; }
  VM_INLINE static constexpr Vec3 unit(int axis) { return {T(axis == 0), T(axis == 1), T(axis == 2)}; }
  VM_INLINE constexpr T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  VM_INLINE constexpr T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  template <class U>
  VM_INLINE constexpr Vec3<U> as() const {
    return {U(x), U(y), U(z)};
  }

  VM_INLINE friend constexpr bool operator==(Vec3 a, Vec3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
  VM_INLINE friend constexpr Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
  VM_INLINE friend constexpr Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  VM_INLINE friend constexpr Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  VM_INLINE friend constexpr Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
  VM_INLINE friend constexpr Vec3 operator/(Vec3 a, Vec3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
  VM_INLINE friend constexpr Vec3 operator+(Vec3 a, T b) { return a + all(b); }
  VM_INLINE friend constexpr Vec3 operator-(Vec3 a, T b) { return a - all(b); }
  VM_INLINE friend constexpr Vec3 operator*(Vec3 a, T b) { return a * all(b); }
  VM_INLINE friend constexpr Vec3 operator/(Vec3 a, T b) { return a / all(b); }
  VM_INLINE constexpr Vec3& operator+=(Vec3 b) { return *this = *this + b; }
  VM_INLINE constexpr Vec3& operator-=(Vec3 b) { return *this = *this - b; }
};

using Int3 = Vec3<int>;
using Float3 = Vec3<float>;
using Double3 = Vec3<double>;

template <class T>
VM_INLINE constexpr T dot(Vec3<T> a, Vec3<T> b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
template <class T>
VM_INLINE constexpr Vec3<T> cross(Vec3<T> a, Vec3<T> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class T>
VM_INLINE T length(Vec3<T> a) {
  return std::sqrt(dot(a, a));
}
template <class T>
VM_INLINE constexpr Vec3<T> lesser(Vec3<T> a, Vec3<T> b) {
  return {lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)};
}
template <class T>
VM_INLINE constexpr Vec3<T> greater(Vec3<T> a, Vec3<T> b) {
  return {greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z)};
}
template <class T>
VM_INLINE constexpr T least(Vec3<T> a) {
  return lesser(lesser(a.x, a.y), a.z);
}
template <class T>
VM_INLINE constexpr T greatest(Vec3<T> a) {
  return greater(greater(a.x, a.y), a.z);
}
/// The axis of the greatest component. A tie goes to the lowest axis.
template <class T>
VM_INLINE constexpr int greatest_axis(Vec3<T> a) {
  return a.x == greatest(a) ? 0 : a.y == greatest(a) ? 1 : 2;
}

/// The number of voxels in a box of this size.
VM_INLINE constexpr std::int64_t count(Int3 size) { return std::int64_t{size.x} * size.y * size.z; }

/// Where voxel `at` is stored. x runs fastest.
VM_INLINE constexpr std::int64_t offset_of(Int3 at, Int3 size) {
  return (std::int64_t{at.z} * size.y + at.y) * size.x + at.x;
}

VM_INLINE constexpr Int3 voxel_at(std::int64_t offset, Int3 size) {
  return {int(offset % size.x), int(offset / size.x % size.y), int(offset / size.x / size.y)};
}

/// A 3×3 matrix, by columns.
template <class T>
struct Mat3 {
  Vec3<T> x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};

  VM_INLINE static constexpr Mat3 diagonal(Vec3<T> d) { return {{d.x, 0, 0}, {0, d.y, 0}, {0, 0, d.z}}; }
  /// a · bᵀ.
  VM_INLINE static constexpr Mat3 outer(Vec3<T> a, Vec3<T> b) { return {a * b.x, a * b.y, a * b.z}; }
  VM_INLINE constexpr Vec3<T>& operator[](int column) { return column == 0 ? x : column == 1 ? y : z; }
  VM_INLINE constexpr Vec3<T> operator[](int column) const { return column == 0 ? x : column == 1 ? y : z; }
  template <class U>
  VM_INLINE constexpr Mat3<U> as() const {
    return {x.template as<U>(), y.template as<U>(), z.template as<U>()};
  }

  VM_INLINE friend constexpr Vec3<T> operator*(const Mat3& a, Vec3<T> v) { return a.x * v.x + a.y * v.y + a.z * v.z; }
  VM_INLINE friend constexpr Mat3 operator*(const Mat3& a, const Mat3& b) { return {a * b.x, a * b.y, a * b.z}; }
  VM_INLINE friend constexpr Mat3 operator*(const Mat3& a, T b) { return {a.x * b, a.y * b, a.z * b}; }
  VM_INLINE friend constexpr Mat3 operator+(const Mat3& a, const Mat3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  VM_INLINE friend constexpr Mat3 operator-(const Mat3& a, const Mat3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }

  VM_INLINE constexpr T trace() const { return x.x + y.y + z.z; }
  VM_INLINE constexpr T determinant() const { return dot(x, cross(y, z)); }
  VM_INLINE constexpr Mat3 transposed() const { return {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}}; }
  VM_INLINE constexpr Mat3 inverse() const {
    return Mat3{cross(y, z), cross(z, x), cross(x, y)}.transposed() * (T(1) / determinant());
  }
};

/// p ↦ linear · p + offset. Name one `b_from_a`, so that `c_from_b * b_from_a` reads right.
template <class T>
struct AffineMap {
  Mat3<T> linear{};
  Vec3<T> offset{};

  VM_INLINE constexpr Vec3<T> operator()(Vec3<T> point) const { return linear * point + offset; }
  VM_INLINE friend constexpr AffineMap operator*(const AffineMap& a, const AffineMap& b) {
    return {a.linear * b.linear, a(b.offset)};
  }
  VM_INLINE friend constexpr bool operator==(const AffineMap& a, const AffineMap& b) {
    return a.linear.x == b.linear.x && a.linear.y == b.linear.y && a.linear.z == b.linear.z && a.offset == b.offset;
  }
  VM_INLINE constexpr AffineMap inverse() const {
    const Mat3<T> back = linear.inverse();
    return {back, -(back * offset)};
  }
  template <class U>
  VM_INLINE constexpr AffineMap<U> as() const {
    return {linear.template as<U>(), offset.template as<U>()};
  }
};

using Affine = AffineMap<double>;

}  // namespace volmatch
