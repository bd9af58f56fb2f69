/* Cray Aries and Gemini: the NICs, the router's tiles and every register. */
#include "views/aries/aries.h"

static const struct setting settings[] = {
    {.name = "aries.grid",
     .type = SETTING_CHOICE,
     .choices = "stalls traffic",
     .fallback = "stalls",
     .help = "What the tile grid shows: stalls per flit, or traffic."},
    {.name = "aries.zeros",
     .type = SETTING_CHOICE,
     .choices = "hide show",
     .fallback = "hide",
     .help = "Whether the screen lists the registers that read zero. A filter always finds them."},
    {.name = "aries.router_clock_hz",
     .type = SETTING_NUMBER,
     .fallback = "800000000",
     .minimum = 1e6,
     .maximum = 1e10,
     .help = "The clock in which tiles count stalls. Cray's monitoring scripts use 800 MHz; "
             "papers say 875 MHz."},
    {.name = "aries.flit_bytes",
     .type = SETTING_NUMBER,
     .fallback = "6.6666666667",
     .minimum = 1,
     .maximum = 64,
     .help = "The size of a router flit. Cray's monitoring scripts use 20/3 bytes; papers say 6."},
    {.name = "aries.orb_tick",
     .type = SETTING_DURATION,
     .fallback = "1us",
     .minimum = 1e-10,
     .maximum = 1,
     .help = "The unit in which the NIC times its requests, as inferred from published values."},
    {.name = "aries.link_lanes",
     .type = SETTING_INTEGER,
     .fallback = "3",
     .minimum = 1,
     .maximum = 9,
     .help = "The link status of a healthy link. A link below it is reported as degraded."},
    {.name = "aries.congestion_stalls_per_flit",
     .type = SETTING_NUMBER,
     .fallback = "1",
     .minimum = 0.01,
     .maximum = 1e6,
     .help = "Report network congestion when the NIC waits this many cycles per injected flit."},
    {.name = "aries.back_pressure_stalls_per_flit",
     .type = SETTING_NUMBER,
     .fallback = "1",
     .minimum = 0.01,
     .maximum = 1e6,
     .help = "Report host back-pressure when incoming requests wait this many cycles per flit."},
    {.name = "aries.min_stall_pct",
     .type = SETTING_NUMBER,
     .fallback = "5",
     .maximum = 100,
     .help = "Report neither while the stalls take less than this share of the NIC's cycles."},
    {0},
};

static void switch_grid(struct settings *changed, struct table *table, const struct scene *scene)
{
    (void)table;
    (void)scene;
    settings_cycle(changed, "aries.grid");
}

static void switch_zeros(struct settings *changed, struct table *table, const struct scene *scene)
{
    (void)table;
    (void)scene;
    settings_cycle(changed, "aries.zeros");
}

static const struct view_action actions[] = {
    {.action = {.name = "aries_grid",
                .keys = "t",
                .label = "grid",
                .help = "Show stalls per flit or traffic in the tile grid"},
     .run = switch_grid},
    {.action = {.name = "aries_zeros",
                .keys = "z",
                .label = "zeros",
                .help = "Show or hide the registers that read zero"},
     .run = switch_zeros},
    {.run = NULL},
};

static const struct table_spec *const tables[] = {
    &nic_table_spec,   &orb_histogram_spec, &tile_table_spec,
    &tile_colour_spec, &mmr_table_spec,     NULL,
};

static const struct page pages[] = {
    {.title = "Registers",
     .panes = {{.table = &nic_table_spec},
               {.figure = &tile_grid_figure},
               {.figure = &nic_stalls_figure}},
     .table = &mmr_table_spec},
    {.title = "Tiles", .panes = {{.figure = &tile_grid_figure}}, .table = &tile_table_spec},
    {.title = "NICs",
     .panes = {{.figure = &own_nic_figure},
               {.table = &orb_histogram_spec},
               {.figure = &nic_charts_figure}},
     .table = &nic_table_spec},
};

const struct view aries_view = {
    .name = "aries",
    .title = "Aries",
    .digit = '3',
    .help = "The Cray Aries or Gemini chip of this node. One Aries serves four nodes, and its "
            "tiles carry other jobs' traffic too. NET STALL rises when the network is congested, "
            "HOST STALL when the node cannot keep up.",
    .backend = "aries",
    .tables = tables,
    VIEW_PAGES(pages),
    .actions = actions,
    .settings = settings,
    .judges = {&aries_judge},
};
