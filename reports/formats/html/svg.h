/* A chart as SVG, narrow enough to stay legible on a phone. */
#pragma once

#include "reports/document/chart.h"

void svg_figure(FILE *out, const struct chart *chart);
