// A camera's fixed pattern: an offset or a gain for each pixel, which is the same in every slice and in both volumes.
// It stays while the sample moves, and so would pull the motion toward zero.
#pragma once

#include <vector>

namespace volmatch {

class Scan;

/// Whether most pixels differ from their neighbours alike in the first slices of one volume and the last of the other,
/// and as abruptly as nothing does that has passed through a lens or a reconstruction.
bool share_camera_pattern(const Scan& fixed, const Scan& moving);

/// For each pixel of a slice: by how much its median over the slices exceeds that of its surroundings.
std::vector<float> measure_camera_pattern(const Scan& scan);

}  // namespace volmatch
