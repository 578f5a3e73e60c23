// Text for the user. It names settings by type, so that each client of the library spells them as its users do.
#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace volmatch {

/// What a user can set to mend something.
enum class Setting {
  kSpacing,
  kSeries,
  kFrame,
  kChannel,
  kCompression,
  kMemoryLimit,
  kDevice,
  kCpuDevice,  ///< The device, set to the CPU.
  kLaunchLimit,
  kInitialTransform,
  kStep,
  kRegion,
  kTemplate,
  kSearch,
  kSmoothness,
  kMaxShift,
  kBackground,
  kThreads,
  kForce,
  kResolution,
  kLandmarks,
  kLabels,
  kBodies,
  kAlong,
  kAlso,
};

class Message {
 public:
  using Part = std::variant<std::string, Setting>;

  Message() = default;
  /// Joins text, settings and other messages: Message("too little memory; raise ", Setting::kMemoryLimit).
  template <class... Parts>
  requires((std::constructible_from<Part, Parts> || std::same_as<Parts, Message>)&&...) Message(Parts... parts) {
    (append(std::move(parts)), ...);
  }

  std::string worded(const std::function<std::string(Setting)>& name_of) const;
  /// With the settings in plain words.
  std::string text() const;
  /// The same, with `edit` applied to each stretch of text.
  Message edited(const std::function<void(std::string&)>& edit) const;
  bool empty() const { return parts_.empty(); }

 private:
  template <class Piece>
  void append(Piece piece) {
    if constexpr (std::same_as<Piece, Message>) {
      for (Part& part : piece.parts_) append_part(std::move(part));
    } else {
      append_part(std::move(piece));
    }
  }
  void append_part(Part part);

  /// No text is empty or follows another.
  std::vector<Part> parts_;
};

}  // namespace volmatch
