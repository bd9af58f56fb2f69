#include "backends/counters/tallies.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "backends/counters/stand_in.h"
#include "base/parse.h"
#include "os/os.h"

static struct site *add_site(struct tallies *tallies)
{
    tallies->sites = grow_array(tallies->sites, &tallies->site_capacity, tallies->site_count + 1,
                                sizeof *tallies->sites);
    tallies->sites[tallies->site_count] = (struct site){0};
    return &tallies->sites[tallies->site_count++];
}

/* Of the latest site. */
static struct tally *add_tally(struct tallies *tallies, int32_t tid)
{
    tallies->items =
        grow_array(tallies->items, &tallies->capacity, tallies->count + 1, sizeof *tallies->items);
    tallies->items[tallies->count] = (struct tally){.site = tallies->site_count - 1, .tid = tid};
    return &tallies->items[tallies->count++];
}

static int add_group(struct tallies *tallies, const struct recipe *recipe, struct perf_place place,
                     size_t part, const struct pmu_box *box)
{
    struct perf_member members[RECIPE_MAX_EVENTS];
    struct tally *tally = add_tally(tallies, place.tid);

    recipe_members(recipe, part, tallies->route == ROUTE_USER_MODE, members);
    for (size_t i = 0; box != NULL && i < recipe->count; i++)
        members[i].type = box->type;
    tally->repeats_time = place.tid >= 0 && part > 0;

    const int refusal = perf_group_open_at(&tally->group, place, members, recipe->count);
    tallies->count -= refusal != 0;
    return refusal;
}

static void name_box(const struct pmu_family *family, const struct pmu_box *box, struct site *site)
{
    bool has_numbers = false;
    bool has_dies = false;

    for (size_t i = 0; i < family->count; i++) {
        has_numbers |= family->boxes[i].number > 0;
        has_dies |= family->boxes[i].die > 0;
    }
    if (has_dies && !has_numbers) {
        text_format(site->name, sizeof site->name, "cpu%" PRIu32, box->cpu);
        return;
    }
    text_format(site->name, sizeof site->name, "s%" PRIu32, box->socket);
    if (has_dies)
        text_append(site->name, sizeof site->name, "d%" PRIu32, box->die);
    if (has_numbers)
        text_append(site->name, sizeof site->name, ".%" PRIu32, box->number);
}

static int open_boxes(struct tallies *tallies, const struct recipe *recipe)
{
    const struct pmu_family *family = &recipe->events->family;
    int refusal = 0;

    for (size_t i = 0; i < family->count && refusal == 0; i++) {
        const struct pmu_box *box = &family->boxes[i];

        name_box(family, box, add_site(tallies));
        refusal = add_group(tallies, recipe, (struct perf_place){-1, (int)box->cpu}, 0, box);
    }
    return refusal;
}

static int read_cpus(struct tallies *tallies, const struct event_part *part, struct id_set *cpus)
{
    const int error = part->core_pmu[0] != '\0'
                          ? sysfs_slurp(&tallies->text, PMU_DIRECTORY "/%s/cpus", part->core_pmu)
                          : sysfs_slurp(&tallies->text, ONLINE_CPUS);

    if (error != 0)
        return error;
    return parse_id_list(buffer_text(&tallies->text), cpus) ? 0 : EBADMSG;
}

static int open_cpus(struct tallies *tallies, const struct recipe *recipe)
{
    const struct named_event *guide = recipe_guide(recipe);
    int refusal = 0;

    for (size_t part = 0; part < guide->part_count && refusal == 0; part++) {
        struct id_set cpus;

        refusal = read_cpus(tallies, &guide->parts[part], &cpus);
        for (size_t cpu = 0; cpu < ID_SET_SIZE && refusal == 0; cpu++) {
            if (!id_set_has(&cpus, cpu))
                continue;
            text_format(add_site(tallies)->name, sizeof tallies->sites->name, "cpu%zu", cpu);
            refusal = add_group(tallies, recipe, (struct perf_place){-1, (int)cpu}, part, NULL);
        }
    }
    return refusal;
}

static bool has_ended(int error)
{
    return error == ESRCH || error == ENOENT;
}

static int open_threads(struct tallies *tallies, const struct recipe *recipe, int32_t pid)
{
    const size_t parts = recipe_guide(recipe)->part_count;
    int refusal = sysfs_list(&tallies->threads, "/proc/%" PRId32 "/task", pid);

    if (has_ended(refusal))
        return 0;
    for (size_t i = 0; i < tallies->threads.count && refusal == 0; i++) {
        uint64_t tid;

        if (!parse_u64(tallies->threads.names[i], &tid) || tid > INT32_MAX)
            continue;
        if (tallies->route == ROUTE_PROC)
            add_tally(tallies, (int32_t)tid);
        for (size_t part = 0; tallies->route != ROUTE_PROC && part < parts && refusal == 0; part++)
            refusal = add_group(tallies, recipe, (struct perf_place){(pid_t)tid, -1}, part, NULL);
        refusal = refusal != ESRCH ? refusal : 0;
    }
    return refusal;
}

/* A set-id program or another user's is left out, unless they all are. */
static int open_job(struct tallies *tallies, const struct recipe *recipe, const struct members *job)
{
    int denial = 0;

    for (const struct member *member = job->items; member < END_OF(job->items, job->count);
         member++) {
        struct site *site = add_site(tallies);
        const int refusal = open_threads(tallies, recipe, member->pid);

        site->process = *member;
        text_format(site->name, sizeof site->name, "pid%" PRId32, member->pid);
        if (refusal != 0 && refusal != EACCES && refusal != EPERM)
            return refusal;
        if (refusal != 0) {
            denial = refusal;
            tallies->refused_count++;
        }
    }
    return tallies->count == 0 ? denial : 0;
}

int tallies_open(struct tallies *tallies, const struct recipe *recipe, enum route route,
                 const struct members *job)
{
    int refusal = 0;

    tallies_close(tallies);
    tallies->route = route;
    tallies->is_for_job = job != NULL;
    if (job != NULL) {
        refusal = open_job(tallies, recipe, job);
    } else if (route == ROUTE_PROC) {
        text_copy(add_site(tallies)->name, sizeof tallies->sites->name, "node");
        add_tally(tallies, -1);
    } else {
        refusal = recipe->events->family.count > 0 ? open_boxes(tallies, recipe)
                                                   : open_cpus(tallies, recipe);
    }
    if (refusal != 0)
        tallies_close(tallies);
    return refusal;
}

static const struct member *member_now(const struct members *job, const struct site *site)
{
    const struct member *member = members_find(job, site->process.pid);

    return member != NULL && member->start_ticks == site->process.start_ticks ? member : NULL;
}

/* What a thread that has ended did since the last reading is lost. */
static const char *read_proc(struct tallies *tallies, const struct tally *tally,
                             const struct recipe *recipe, const struct members *job,
                             struct counts *now)
{
    const struct member *member =
        tallies->is_for_job ? member_now(job, &tallies->sites[tally->site]) : NULL;

    *now = tally->last;
    for (size_t i = 0; i < recipe->count; i++) {
        const struct stand_in *stand_in = stand_in_for(&recipe->events[i]);
        const bool is_first = tally == tallies->items || tally[-1].site != tally->site;
        uint64_t count = tally->last.values[i];
        int error = 0;

        if (!tallies->is_for_job)
            error = stand_in_of_node(stand_in, &tallies->text, &count);
        else if (member != NULL && (is_first || stand_in_is_by_thread(stand_in)))
            error = stand_in_of_thread(stand_in, member, tally->tid, &tallies->text, &count);
        if (error != 0 && !(tallies->is_for_job && has_ended(error)))
            return sysfs_reason(error);
        now->values[i] = count;
    }
    now->enabled_ns = now->running_ns = os->monotonic_ns();
    return NULL;
}

static const char *read_group(struct tallies *tallies, const struct tally *tally,
                              const struct recipe *recipe, struct counts *now)
{
    struct perf_counts counts;
    const char *missing = perf_group_read(&tally->group, &counts);

    /* A CPU that goes offline stops its counters for good. */
    if (missing == NULL && !tallies->is_for_job && counts.enabled_ns > 0 &&
        counts.enabled_ns == tally->last.enabled_ns)
        missing = "its counter has stopped";
    if (missing != NULL)
        return missing;
    *now = (struct counts){.enabled_ns = tally->repeats_time ? 0 : counts.enabled_ns,
                           .running_ns = counts.running_ns};
    for (size_t i = 0; i < recipe->count; i++)
        now->values[i] = counts.values[i];
    return NULL;
}

static uint64_t rise(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static void add_rise(struct counts *sum, const struct counts *from, const struct counts *to)
{
    for (size_t i = 0; i < RECIPE_MAX_EVENTS; i++)
        sum->values[i] += rise(from->values[i], to->values[i]);
    sum->enabled_ns += rise(from->enabled_ns, to->enabled_ns);
    sum->running_ns += rise(from->running_ns, to->running_ns);
}

const char *tallies_read(struct tallies *tallies, const struct recipe *recipe,
                         const struct members *job, struct counts *total)
{
    const char *any_missing = NULL;

    for (size_t i = 0; i < tallies->site_count; i++)
        tallies->sites[i].missing = "it may not be counted";
    for (struct tally *tally = tallies->items; tally < END_OF(tallies->items, tallies->count);
         tally++) {
        struct site *site = &tallies->sites[tally->site];
        struct counts now;
        const char *missing = tallies->route == ROUTE_PROC
                                  ? read_proc(tallies, tally, recipe, job, &now)
                                  : read_group(tallies, tally, recipe, &now);

        if (missing != NULL || tally == tallies->items || tally[-1].site != tally->site)
            site->missing = missing;
        if (missing != NULL) {
            any_missing = missing;
            continue;
        }
        add_rise(&site->counts, &tally->last, &now);
        add_rise(total, &tally->last, &now);
        tally->last = now;
    }
    tallies->has_stopped = any_missing != NULL;
    return any_missing;
}

bool tallies_cover(const struct tallies *tallies, const struct members *job)
{
    if (!tallies->is_for_job || !job->has_changed)
        return true;
    /* New threads inherit perf's counts, but have files of their own in /proc. */
    if (tallies->route == ROUTE_PROC || tallies->site_count != job->count)
        return false;
    for (size_t i = 0; i < tallies->site_count; i++)
        if (member_now(job, &tallies->sites[i]) == NULL)
            return false;
    return true;
}

void tallies_close(struct tallies *tallies)
{
    while (tallies->count > 0)
        perf_group_close(&tallies->items[--tallies->count].group);
    tallies->site_count = tallies->refused_count = 0;
    tallies->has_stopped = false;
}

void tallies_free(struct tallies *tallies)
{
    tallies_close(tallies);
    free(tallies->sites);
    free(tallies->items);
    buffer_free(&tallies->text);
    listing_free(&tallies->threads);
}
