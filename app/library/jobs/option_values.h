// The values that options may have, and how they are spelled. All of these throw UsageError, which starts with `name`.
#pragma once

#include <climits>

#include "core/message.h"
#include "core/volume.h"

namespace volmatch {

/// T is int or double.
template <class T>
struct Limits {
  T low, high;

  T checked(T value, const Message& name) const;
  T parse(const std::string& text, const Message& name) const;
  /// One number for all three, or three separated by commas or by x.
  Vec3<T> parse_triple(const std::string& text, const Message& name) const;
};

constexpr Limits<double> kSmoothnessLimits{0.1, 1000}, kMaxShiftLimits{0, 1e12}, kSpacingLimits{1e-9, 1e9},
    kBackgroundLimits{-1e30, 1e30}, kLaunchLimits{0.1, 1e9}, kToleranceLimits{0, 1e30};
constexpr Limits<int> kStepLimits{1, kMaxAxisVoxels}, kRegionLimits{0, kMaxAxisVoxels}, kThreadLimits{1, 4096},
    kIndexLimits{0, INT_MAX}, kGaugeLimits{1, 255}, kWorkerLimits{1, 64};

/// The place of `text` among `words`, in any letter case.
int parse_choice(const std::string& text, const std::vector<std::string>& words, const Message& name);

/// "auto", "cpu", "cuda" or "cuda:N".
std::string parse_device(const std::string& text);

/// Bytes, from text such as 512M or 6G.
std::int64_t parse_memory(const std::string& text);

/// A template or a search window.
Int3 parse_window(const std::string& text, const std::string& name);

/// X0:X1,Y0:Y1,Z0:Z1, where the ends are excluded.
Box parse_region(const std::string& text);

/// In the order of their enumerations.
inline const std::vector<std::string> kModelNames{"translation", "rigid", "affine", "deformable"},
    kKernelNames{"auto", "block", "sliding"}, kInterpolationNames{"linear", "cubic"},
    kStrainMeasureNames{"green", "small", "jacobian", "equivalent", "hencky", "principal", "log-jacobian"},
    kStatisticNames{"max", "mean"}, kZarrVersionNames{"0.4", "0.5"}, kAxisNames{"i", "j", "k"};

}  // namespace volmatch
