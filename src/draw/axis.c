#include "draw/axis.h"

#include <math.h>

#include "base/text.h"

enum {
    MOST_STEPS = 6
};

/* An axis that leaves zero still spans this share of its values, so that noise stays small. */
static const double LEAST_SPAN = 0.3;
static const double LEAST_TOP_PCT = 20;

/* Without pow and log10, whose tables would add 0.1 MiB to the memory in use. */
static double power_below(double value, double base)
{
    double power = 1;
    while (power * base <= value)
        power *= base;
    while (power > value)
        power /= base;
    return power;
}

static struct axis round_outward(double least, double most, enum unit unit)
{
    static const double sizes[] = {1, 2, 5, 10, 20};
    const double prefix = unit == UNIT_BYTES && most >= 1 ? power_below(most, 1024) : 1;
    const double power = prefix * power_below((most - least) / MOST_STEPS / prefix, 10);
    struct axis axis = {0};
    for (size_t i = 0; i < COUNT_OF(sizes) && (i == 0 || axis.steps > MOST_STEPS); i++) {
        const double step = sizes[i] * power;
        const double first = floor(least / step);
        const double last = ceil(most / step);
        axis = (struct axis){first * step + 0.0, last * step + 0.0, (int)(last - first)};
    }
    /* Five steps could be labelled only at their ends, or all. */
    if (axis.steps == 5)
        return (struct axis){axis.low, axis.high + (axis.high - axis.low) / 5, 6};
    return axis;
}

/* These matter by their changes. Of any other, half as much should look half as high. */
static bool may_leave_zero(enum unit unit)
{
    return unit == UNIT_NS || unit == UNIT_US || unit == UNIT_HZ || unit == UNIT_CELSIUS ||
           unit == UNIT_VOLTS || unit == UNIT_BYTES;
}

struct axis axis_around(double least, double most, enum unit unit)
{
    if (unit == UNIT_PERCENT && least >= 0 && most > 60 && most <= 100)
        return (struct axis){0, 100, 4};
    if (!may_leave_zero(unit) || !(least > most / 2)) {
        least = fmin(least, 0);
        most = fmax(most, unit == UNIT_PERCENT ? LEAST_TOP_PCT : 0);
    } else {
        const double margin = fmax(most * LEAST_SPAN - (most - least), 0) / 2;
        least -= margin;
        most += margin;
    }
    if (!isnormal((most - least) / MOST_STEPS) || !isfinite(most * 4) || !isfinite(least * 4))
        return (struct axis){0, 1, 1};
    return round_outward(least, most, unit);
}

int axis_place(struct axis axis, double value, int places)
{
    const double share = (value - axis.low) / (axis.high - axis.low);
    return (int)((share > 0 ? share < 1 ? share : 1 : 0) * (places - 1) + 0.5);
}

double axis_round_time_s(double least_s)
{
    static const double times_s[] = {0.1, 0.2, 0.5, 1,   2,   5,    10,   15,   30,
                                     60,  120, 300, 600, 900, 1800, 3600, 7200, 21600};
    for (size_t i = 0; i < COUNT_OF(times_s); i++) {
        if (times_s[i] >= least_s)
            return times_s[i];
    }
    return ceil(least_s / 86400) * 86400;
}

void axis_time_label(char *out, size_t size, double ago_s)
{
    const long tenths = lround(ago_s * 10);
    if (tenths % 36000 == 0)
        text_format(out, size, "-%ld h", tenths / 36000);
    else if (tenths % 600 == 0)
        text_format(out, size, "-%ld min", tenths / 600);
    else if (tenths % 10 == 0)
        text_format(out, size, "-%ld s", tenths / 10);
    else
        text_format(out, size, "-%ld.%ld s", tenths / 10, tenths % 10);
}
