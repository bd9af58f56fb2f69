/* The parts of the Aries view. */
#pragma once

#include <stdbool.h>

#include "backends/aries/mmr.h"
#include "table/view.h"

/* registers.c */
extern const struct table_spec mmr_table_spec;
/* NULL while the register is not being read. */
const struct entity *mmr_entity(const struct model *model, const struct mmr *mmr);

/* nics.c */
extern const struct table_spec nic_table_spec;
bool router_is_gemini(const struct model *model);
/* NULL when it is not known which NIC is this node's. */
const struct row *own_nic_row(const struct scene *scene);

/* latency.c */
extern const struct table_spec orb_histogram_spec;
extern const struct figure own_nic_figure;

/* tiles.c */
extern const struct table_spec tile_table_spec;
extern const struct table_spec tile_colour_spec;
/* True unless every tile's colour came from an interconnect file. */
bool tile_colours_are_assumed(const struct scene *scene);
enum role tile_colour_role(const char *colour);
uint32_t tile_colour_letter(const char *colour);

/* grid.c */
extern const struct figure tile_grid_figure;

/* charts.c */
extern const struct figure nic_stalls_figure;
extern const struct figure nic_charts_figure;

/* judge.c */
extern const struct judge aries_judge;
