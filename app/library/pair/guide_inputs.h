// The landmarks, label maps and further channels of a registration, from their files to a Guidance.
#pragma once

#include "app/library/pair/lent_volumes.h"
#include "core/registration/guides/guidance.h"

namespace volmatch {

class GuideInputs {
 public:
  /// Reads the landmarks, and the headers of the rest. `fixed` and `moving` were read as `of_fixed` and `of_moving`
  /// say. Throws InputError for guidance that cannot be used.
  GuideInputs(const PairFiles& files, const LentVolumes& lent, const InputVolume& fixed, const InputVolume& moving,
              const Reading& of_fixed, const Reading& of_moving);
  void add_further(InputVolume fixed, InputVolume moving) { further_.push_back({std::move(fixed), std::move(moving)}); }

  GuidanceSize size() const { return {int(further_.size()), 2 * int(labels_.has_value()) + int(bodies_.has_value())}; }
  /// What `read` takes.
  std::int64_t bytes() const;
  /// Null if there is no guidance. Throws InputError for label maps that cannot be used.
  std::shared_ptr<const Guidance> read() const;
  /// Call after the guidance has been used.
  void require_unchanged() const;

 private:
  struct Both {
    InputVolume fixed, moving;
  };
  std::vector<const InputVolume*> volumes() const;
  void read_landmarks(const PairFiles& files, const LentVolumes& lent, const InputVolume& fixed,
                      const InputVolume& moving);
  std::shared_ptr<const LabelPair> read_labels() const;

  Client client_;
  std::vector<PointMatch> landmarks_;
  std::optional<Both> labels_;
  std::optional<InputVolume> bodies_;
  std::vector<Both> further_;
};

}  // namespace volmatch
