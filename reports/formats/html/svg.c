#include "reports/formats/html/svg.h"

#include "reports/formats/html/markup.h"

#define WIDTH 360
#define HEIGHT 216
#define LEFT 62
#define RIGHT 342
#define TOP 22
#define BOTTOM 178
#define CHARACTER_WIDTH 7

/* A chart with its axes worked out. On a logarithmic axis, low, high and step are exponents. */
struct frame {
	const struct chart *chart;
	double x_low, x_high, y_low, y_high, y_step;
};

static struct label label_of(const struct chart *chart, double y)
{
	return chart->format ? chart->format(y) : metric_label(chart->metric, y);
}

/* 1, 2 or 5 times a power of ten, giving at most about five steps. */
static double round_step(double span)
{
	double power = pow(10, floor(log10(span / 5))), ratio = span / 5 / power;

	return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

/* A power of two is round in KiB, MiB and GiB alike. */
static double binary_step(double span)
{
	return exp2(ceil(log2(fmax(span / 5, 1))));
}

static struct frame frame_of(const struct chart *chart)
{
	struct frame frame = { chart,
		               chart->label_every ? chart->x[0] : 0,
		               fmax(chart->x[chart->points - 1], chart->x_top),
		               0,
		               0,
		               0 };
	double peak = fmax(chart_peak(chart), chart->y_top), floor_y;

	if (frame.x_high <= frame.x_low)
		frame.x_high = frame.x_low + 1;
	if (chart->logarithmic) {
		frame.y_low = floor(log10(fmax(chart_trough(chart), 1)));
		frame.y_high = fmax(ceil(log10(fmax(peak, 1))), frame.y_low + 1);
		frame.y_step = 1;
		return frame;
	}
	peak = peak > 0 ? peak : chart->binary ? MIB : 0.01;
	/* Ticks closer than this would have the same three digits. */
	floor_y = chart->is_zoomed ? fmax(fmin(chart_trough(chart), 0.92 * peak), 0) : 0;
	frame.y_step = chart->binary ? binary_step(peak - floor_y) : round_step(peak - floor_y);
	frame.y_low = floor(floor_y / frame.y_step) * frame.y_step;
	frame.y_high = ceil(peak / frame.y_step - 1e-9) * frame.y_step;
	return frame;
}

static double x_at(const struct frame *frame, double x)
{
	return LEFT + (RIGHT - LEFT) * (x - frame->x_low) / (frame->x_high - frame->x_low);
}

static double y_at(const struct frame *frame, double y)
{
	y = frame->chart->logarithmic ? log10(fmax(y, 1)) : y;
	return BOTTOM - (BOTTOM - TOP) * (y - frame->y_low) / (frame->y_high - frame->y_low);
}

static void write_text(FILE *out, double x, double y, const char *style, const char *text)
{
	fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" class=\"%s\">", x, y, style);
	markup_wrap(out, "", "</text>", "%s", text);
}

/* "10.0 ms" as "10 ms": a tick is round. */
static struct label tick_label(struct label label)
{
	char *point = strchr(label.text, '.'), *end, *keep;

	if (!point)
		return label;
	keep = end = point + 1 + strspn(point + 1, "0123456789");
	while (keep[-1] == '0')
		keep--;
	keep -= keep - 1 == point;
	memmove(keep, end, strlen(end) + 1);
	return label;
}

/* A label at the right edge ends there, so that it stays within a phone's screen. */
static void write_x_label(FILE *out, const struct frame *frame, double x, const char *text)
{
	bool overhangs = x_at(frame, x) + (double)strlen(text) * CHARACTER_WIDTH / 2 > WIDTH;

	write_text(out, overhangs ? WIDTH : x_at(frame, x), BOTTOM + 16,
	           overhangs ? "end" : "middle", text);
}

static void write_x_labels(FILE *out, const struct frame *frame)
{
	const struct chart *chart = frame->chart;
	double x_step = round_step(frame->x_high);

	if (chart->tick_count)
		for_each(tick, chart->ticks, chart->tick_count)
			write_x_label(out, frame, tick->x, tick->label.text);
	else if (chart->label_every)
		for (size_t i = 0; i < chart->points; i += chart->label_every)
			write_x_label(out, frame, chart->x[i], chart->x_labels[i].text);
	else
		for (int n = 0; n * x_step <= frame->x_high; n++)
			write_x_label(out, frame, n * x_step,
			              tick_label(units_number(n * x_step)).text);
}

static void write_axes(FILE *out, const struct frame *frame)
{
	const struct chart *chart = frame->chart;

	for (int n = 0; n <= (int)round((frame->y_high - frame->y_low) / frame->y_step); n++) {
		double y = chart->logarithmic ? pow(10, frame->y_low + n)
		                              : frame->y_low + n * frame->y_step;

		fprintf(out, "<path class=\"grid\" d=\"M%d %.1fH%d\"/>", LEFT, y_at(frame, y),
		        RIGHT);
		write_text(out, LEFT - 6, y_at(frame, y) + 4, "end",
		           tick_label(label_of(chart, y)).text);
	}
	write_x_labels(out, frame);
	write_text(out, (LEFT + RIGHT) / 2.0, HEIGHT - 4, "middle axis", chart->x_title);
	write_text(out, 2, 11, "axis", chart->y_title);
}

/* A stacked series is filled down to zero, and the lower ones are painted over it. */
static void write_series(FILE *out, const struct frame *frame, size_t s)
{
	const struct chart *chart = frame->chart;
	bool drawing = false;

	fprintf(out, "<path class=\"%s c%zu\" d=\"",
	        chart->stacked            ? "area"
	        : chart->series[s].dashed ? "line dashed"
	                                  : "line",
	        chart->series[s].colour % CHART_COLOURS);
	for (size_t i = 0; i <= chart->points; i++) {
		double y = i < chart->points ? chart_height(chart, s, i) : NAN;

		if (isnan(y) && !drawing)
			continue;
		if (isnan(y))
			fprintf(out, chart->stacked ? "V%dZ" : "h0", BOTTOM);
		else if (!drawing && chart->stacked)
			fprintf(out, "M%.1f %dV%.1f", x_at(frame, chart->x[i]), BOTTOM,
			        y_at(frame, y));
		else
			fprintf(out, "%c%.1f %.1f", drawing ? 'L' : 'M', x_at(frame, chart->x[i]),
			        y_at(frame, y));
		drawing = !isnan(y);
	}
	fputs("\"/>", out);
}

static void write_dots(FILE *out, const struct frame *frame, const struct chart_series *series)
{
	const struct chart *chart = frame->chart;

	fprintf(out, "<path class=\"dots c%zu\" d=\"", series->colour % CHART_COLOURS);
	for (size_t i = chart->points - MIN(series->dotted, chart->points); i < chart->points; i++)
		if (!isnan(series->y[i]))
			fprintf(out, "M%.1f %.1fh0", x_at(frame, chart->x[i]),
			        y_at(frame, series->y[i]));
	fputs("\"/>", out);
}

/* An unseen band around each point carries the values there. */
static void write_hover_bands(FILE *out, const struct frame *frame)
{
	const struct chart *chart = frame->chart;

	for (size_t i = 0; i < chart->points; i++) {
		double from = i ? x_at(frame, (chart->x[i - 1] + chart->x[i]) / 2) : LEFT;
		double to = i + 1 < chart->points ? x_at(frame, (chart->x[i] + chart->x[i + 1]) / 2)
		                                  : RIGHT;

		fprintf(out,
		        "<rect class=\"band\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\">",
		        from, TOP, to - from, BOTTOM - TOP);
		markup_wrap(out, "<title>", "", "%s", chart->x_labels[i].text);
		for (const struct chart_series *series = chart->series;
		     series < chart->series + chart->series_count; series++)
			markup_wrap(out, "\n", "", "%s: %s", series->name,
			            label_of(chart, series->y[i]).text);
		fputs("</title></rect>", out);
	}
}

static void write_svg(FILE *out, const struct chart *chart)
{
	struct frame frame = frame_of(chart);

	fprintf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" tabindex=\"0\" ", WIDTH, HEIGHT);
	markup_wrap(out, "aria-label=\"", "\">",
	            "%s: %s against %s. The arrow keys read its values.", chart->title,
	            chart->y_title, chart->x_title);
	if (chart->shade_to > chart->shade_from)
		fprintf(out,
		        "<rect class=\"window\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>",
		        x_at(&frame, chart->shade_from), TOP - 4,
		        x_at(&frame, fmin(chart->shade_to, frame.x_high)) -
		                x_at(&frame, chart->shade_from),
		        BOTTOM - TOP + 8);
	write_axes(out, &frame);
	for (size_t s = chart->series_count; s-- > 0;)
		write_series(out, &frame, s);
	for_each(series, chart->series, chart->series_count)
		if (series->dotted)
			write_dots(out, &frame, series);
	write_hover_bands(out, &frame);
	fputs("</svg><p class=\"legend\">", out);
	for (size_t s = 0; s < chart->series_count; s++)
		markup_legend_item(out, chart->series[s].colour, chart->series[s].name);
	fputs("</p>", out);
}

void svg_figure(FILE *out, const struct chart *chart)
{
	markup_wrap(out, "<figure><figcaption>", "</figcaption>", "%s", chart->title);
	write_svg(out, chart);
	if (chart->note)
		markup_wrap(out, "<p class=\"note\">", "</p>", "%s", chart->note);
	fputs("</figure>\n", out);
}
