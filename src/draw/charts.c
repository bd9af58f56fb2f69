/* Charts of one line: levels, bars and sparklines. */
#include "draw/charts.h"

#include <math.h>

#include "base/bounds.h"

enum {
    LOWEST_BLOCK = 0x2581,
    HEAVY_LINE = 0x2501,
    HEAVY_HALF_LINE = 0x2578,
    MIDDLE_DOT = 0xB7,
    SPARKLINE_LEVELS = 6 /* of the eight blocks, so that neighbouring rows stay apart */
};

static unsigned step_of(double share, unsigned steps)
{
    if (!(share > 0))
        return 0;
    return share >= 1 ? steps - 1 : (unsigned)(share * steps);
}

uint32_t chart_level(double share)
{
    return isnan(share) ? ' ' : LOWEST_BLOCK + step_of(share, 8);
}

enum role chart_heat(double share)
{
    return isnan(share) ? ROLE_DIM : (enum role)(ROLE_HEAT_0 + step_of(share, 5));
}

void chart_bar(const struct canvas *canvas, int x, int y, int width, enum role role, double share)
{
    if (isnan(share))
        return;
    const int halves = (int)lround(fmin(fmax(share, 0), 1) * width * 2);
    canvas_fill(canvas, x, y, width, ROLE_DIM, MIDDLE_DOT);
    canvas_fill(canvas, x, y, halves / 2, role, HEAVY_LINE);
    if (halves % 2 > 0)
        canvas_put(canvas, x + halves / 2, y, role, HEAVY_HALF_LINE);
}

struct spread {
    double least;
    double most;
    double mean_step; /* from one sample to the next */
};

static struct spread spread_of(const struct history *history, size_t count)
{
    struct spread spread = {HUGE_VAL, -HUGE_VAL, 0};
    double last = history_at(history, 0);
    for (size_t age = 0; age < count; age++) {
        const double value = history_at(history, age);
        spread.least = value < spread.least ? value : spread.least;
        spread.most = value > spread.most ? value : spread.most;
        spread.mean_step += isnan(value - last) ? 0 : fabs(value - last) / (double)count;
        last = value;
    }
    return spread;
}

void chart_sparkline(const struct canvas *canvas, int x, int y, int width, enum role role,
                     const struct history *history, double top)
{
    const double telling_share =
        0.4; /* a change of this share of the scale takes the full height */
    const double noise_share = 0.3;
    const double noise_steps =
        6; /* noise covers its whole range in a few steps; a trend does not */
    const size_t count =
        history != NULL ? (size_t)larger(smaller(width, (int)history->count), 0) : 0;
    const struct spread spread = spread_of(history, count);
    const double range = spread.most - spread.least;
    const double scale = top > 0 ? top : fabs(spread.most);
    const bool is_noise = (double)count > noise_steps && range <= noise_share * scale &&
                          range <= noise_steps * spread.mean_step;
    const double span = is_noise ? HUGE_VAL : fmax(range, telling_share * scale);
    /* A value on the border of two levels would flicker between them. */
    const double ripple = fmin(noise_steps / 2 * spread.mean_step, span / SPARKLINE_LEVELS);
    double held = (double)NAN;
    for (size_t age = count; age-- > 0;) {
        const double value = history_at(history, age);
        held = fabs(value - held) <= ripple ? held : value;
        if (!isnan(value))
            canvas_put(canvas, x + width - 1 - (int)age, y, value != 0 ? role : ROLE_DIM,
                       LOWEST_BLOCK + step_of((held - spread.least) / span, SPARKLINE_LEVELS));
    }
}
