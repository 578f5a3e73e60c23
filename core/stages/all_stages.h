// The definitions behind AnyStage, for the executors.
#pragma once

#include "core/stages/cost_volume_stages.h"
#include "core/stages/descriptor_stages.h"
#include "core/stages/evidence_stages.h"
#include "core/stages/field_stages.h"
#include "core/stages/fold_stages.h"
#include "core/stages/grid_stages.h"
#include "core/stages/image_stages.h"
#include "core/stages/output_stages.h"
#include "core/stages/search_stages.h"
#include "core/stages/spline_stages.h"
