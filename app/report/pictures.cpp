#include "app/report/pictures.h"

#include <tbb/parallel_for.h>

#include <nlohmann/json.hpp>

#include "app/report/jpeg.h"
#include "app/report/sections.h"

namespace volmatch::report {
namespace {

using Json = nlohmann::json;

/// With the text, the page stays under 5 MB.
constexpr std::size_t kMostBytes = 4'700'000;
constexpr int kMostPlanes = 63;

Json stack_as_json(const Sectioner& sectioner, int normal, int most_planes) {
  const Stack stack = sectioner.stack(normal);
  const int planes = lesser(stack.most_planes, most_planes);
  std::vector<Json> sections(planes);
  std::vector<Section> cuts(planes);
  for (int plane = 0; plane < planes; ++plane) cuts[plane] = sectioner.cut(stack, (plane + 0.5) / planes);
  tbb::parallel_for(0, planes, [&](int plane) {
    const Section& section = cuts[plane];
    sections[plane] = {{"position", section.position},
                       {"jpeg", jpeg_in_base64(section.pixels, stack.width)},
                       {"vectors", section.vectors}};
  });
  const Double3 mean = sectioner.mean_displacement() / stack.pixel;
  return {{"width", stack.width},
          {"height", stack.height},
          {"layerHeight", stack.layer_height()},
          {"pitch", stack.node_pitch},
          {"columns", stack.columns},
          {"rows", stack.rows},
          {"meanShift", {dot(mean, stack.right), dot(mean, stack.down)}},
          {"sections", std::move(sections)}};
}

}  // namespace

std::string pictures_as_json(const Workspace& workspace, const RegistrationInputs& inputs, const Registration& result) {
  const Sectioner sectioner(workspace, inputs, result);
  const auto with_planes = [&](int planes) {
    Json pictures{{"unit", inputs.fixed.grid.unit.name()},
                  {"displacement", {sectioner.displacement_range().low, sectioner.displacement_range().high}},
                  {"jacobianLimit", sectioner.jacobian_limit()}};
    for (const int normal : {2, 1, 0}) pictures["stacks"].push_back(stack_as_json(sectioner, normal, planes));
    return pictures.dump();
  };
  // The middle planes tell how many will fit. An odd number keeps them.
  const auto odd_within = [](double planes) { return clamped((int(planes) - 1) | 1, 1, kMostPlanes); };
  int planes = odd_within(double(kMostBytes) / double(with_planes(1).size()));
  std::string text = with_planes(planes);
  while (text.size() > kMostBytes && planes > 1) {
    planes = odd_within(planes * double(kMostBytes) / double(text.size()));
    text = with_planes(planes);
  }
  return text;
}

}  // namespace volmatch::report
