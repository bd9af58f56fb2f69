/* The tables, figures and rules from which view.c puts the memory view together. */
#pragma once

#include "table/view.h"

extern const struct table_spec cha_table;
extern const struct table_spec ccx_table;
extern const struct table_spec tier_table;
extern const struct table_spec channel_table;
extern const struct table_spec socket_link_table;
extern const struct table_spec socket_table;

enum {
    SIDE_PLOT_WIDTH = 70
};

extern const struct figure heat_map_figure;
extern const struct figure latency_figure;
extern const struct figure load_figure;
/* The same two, for a page on which they appear only with lines to spare. */
extern const struct figure spare_latency_figure;
extern const struct figure spare_load_figure;

struct survey;
/* An even load stays low and cool, and leaves the top of the scale to a CHA that stands out. */
double occupancy_scale(const struct survey *survey);

struct reading sum_of(const struct table *table, const char *key);
/* A socket's inserts, or on Zen 4 and 5 its sampled misses. */
struct reading requests_of(const struct row *socket);
/* A socket's remote share, missing while it makes too few requests for that to matter. */
struct reading judged_remote_percent(const struct scene *scene, const struct table *sockets,
                                     const struct row *socket);
void test_remote(struct findings *findings, const struct rule *rule, const struct scene *scene,
                 const struct row *socket);
extern const struct judge memory_judge;
