/* Books what the job has around it: its CPUs' time, its limits, neighbours, networks and GPUs. */
#include <math.h>
#include <stdlib.h>

#include "base/parse.h"
#include "base/text.h"
#include "views/job/ledger.h"
#include "views/overview/rules.h"

/* NULL, or why the sums would be short. */
static const char *add_cpus(double room[ROOM_COUNT], struct ledger *ledger,
                            const struct model *model, const struct id_set *cpus)
{
    size_t count = 0;
    size_t cores = 0;
    MODEL_EACH (cpu, model, "cpu") {
        if (!id_set_has(cpus, strtoul(cpu->key, NULL, 10)))
            continue;
        const struct reading idle = entity_delta(cpu, "idle");
        if (idle.missing != NULL)
            return idle.missing;
        room[ROOM_IDLE] += idle.value / 1e3;
        room[ROOM_STOLEN] += rise_of(cpu, "stolen") / 1e3;
        room[ROOM_USER] += rise_of(cpu, "user") / 1e3;
        room[ROOM_KERNEL] += rise_of(cpu, "kernel") / 1e3;
        const struct word core = entity_word(cpu, "core");
        count++;
        cores += core.missing != NULL || core.bits == strtoul(cpu->key, NULL, 10) ||
                 !id_set_has(cpus, core.bits);
    }
    ledger->core_count = cores < count ? (double)cores : HUGE_VAL;
    return count < id_set_count(cpus) ? "/proc/stat does not list all of the job's CPUs" : NULL;
}

static struct neighbour_account *account_for(struct ledger *ledger, const char *key, double cpu_s)
{
    struct neighbour_account *least = ledger->neighbours;
    for (struct neighbour_account *it = least; it < ledger->neighbours + MAX_NEIGHBOURS; it++) {
        if (text_equal(it->key, key))
            return it;
        if (it->cpu_s[SPAN_SETTLED] < least->cpu_s[SPAN_SETTLED])
            least = it;
    }
    if (least->cpu_s[SPAN_RECENT] > cpu_s)
        return NULL;
    *least = (struct neighbour_account){0};
    text_copy(least->key, sizeof least->key, key);
    return least;
}

static bool overlaps(const char *list, const struct id_set *cpus)
{
    struct id_set others;
    if (list == NULL || !parse_id_list(list, &others))
        return false;
    for (size_t i = 0; i < COUNT_OF(others.words); i++) {
        if ((others.words[i] & cpus->words[i]) != 0)
            return true;
    }
    return false;
}

static void book_neighbours(struct ledger *ledger, const struct model *model,
                            const struct id_set *cpus, const struct booking *booking)
{
    double cpu_s[MAX_NEIGHBOURS] = {0};
    MODEL_EACH (neighbour, model, "job_neighbour") {
        const double used_s = rise_of(neighbour, "cpu_time") / 1e3;
        const char *command = entity_text(neighbour, "command");
        if (used_s <= 0 || command == NULL || !overlaps(entity_text(neighbour, "cpus"), cpus))
            continue;
        struct neighbour_account *account = account_for(ledger, neighbour->key, used_s);
        if (account != NULL) {
            text_copy(account->command, sizeof account->command, command);
            cpu_s[account - ledger->neighbours] = used_s;
        }
    }
    for (size_t i = 0; i < MAX_NEIGHBOURS; i++)
        book(ledger->neighbours[i].cpu_s, &cpu_s[i], 1, booking);
}

static double traffic_of(const struct row *row, const char *in, const char *out)
{
    return number_or_zero(row, in) + number_or_zero(row, out);
}

static double traffic_of_all(const struct table *table, const char *in, const char *out)
{
    double sum = 0;
    for (size_t i = 0; i < table->count; i++)
        sum += traffic_of(table->rows[i], in, out);
    return sum;
}

static double mount_bytes_per_s(const struct scene *scene)
{
    return traffic_of_all(scene_table(scene, "mount"), "read_bytes_per_s", "write_bytes_per_s");
}

double socket_bytes_per_s(const struct scene *scene)
{
    const struct table *interfaces = scene_table(scene, "ethernet");
    return fmax(0, traffic_of_all(interfaces, "rx_bytes_per_s", "tx_bytes_per_s") -
                       mount_bytes_per_s(scene));
}

static void add_networks(double room[ROOM_COUNT], struct ledger *ledger, const struct scene *scene,
                         double interval_s)
{
    const struct table *interfaces = scene_table(scene, "ethernet");
    const struct table *ports = scene_table(scene, "port");
    const struct row *busiest = NULL;
    double most = 0;
    double ethernet = 0;
    for (size_t i = 0; i < interfaces->count; i++) {
        const struct row *row = interfaces->rows[i];
        const double traffic = traffic_of(row, "rx_bytes_per_s", "tx_bytes_per_s");
        if (!text_equal(row_text(row, "kind"), "physical") || number_or_zero(row, "on_fabric") != 0)
            continue;
        ethernet += traffic;
        busiest = traffic > most ? row : busiest;
        most = fmax(most, traffic);
    }
    room[ROOM_ETHERNET_BYTES] = fmax(0, ethernet - mount_bytes_per_s(scene)) * interval_s;
    remember_row(&ledger->ethernet, busiest, most * interval_s);

    const struct row *fastest = NULL;
    double fastest_rate = number_or_zero(busiest, "link_bits_per_s");
    for (size_t i = 0; i < ports->count; i++) {
        const struct row *port = ports->rows[i];
        if (!is_usable_port(port))
            continue;
        room[ROOM_FABRIC_BYTES] +=
            traffic_of(port, "rx_bytes_per_s", "tx_bytes_per_s") * interval_s;
        if (number_or_zero(port, "link_bits_per_s") > fastest_rate &&
            row_number(port, "tx_bytes_per_s").missing == NULL) {
            fastest = port;
            fastest_rate = number_or_zero(port, "link_bits_per_s");
        }
    }
    if (busiest != NULL)
        remember_row(&ledger->faster_port, fastest, most * interval_s);
}

/* A runtime opens every GPU, so a process's own is the one on which it holds the most memory. */
static void add_gpus(double room[ROOM_COUNT], const struct ledger *ledger,
                     const struct scene *scene, double interval_s)
{
    const struct table *gpus = scene_table(scene, "gpu");
    const struct table *uses = scene_table(scene, "gpu_process");
    double busy_pct = 0;
    for (size_t i = 0; i < gpus->count; i++) {
        if (gpus->rows[i]->in_job)
            busy_pct = fmax(busy_pct, number_or_zero(gpus->rows[i], "util_pct"));
    }
    for (size_t i = 0; i < uses->count; i++) {
        char key[ACCOUNT_KEY_SIZE];
        text_format(key, sizeof key, "%.0f", number_or_zero(uses->rows[i], "pid"));
        struct process_account *process = map_get(&ledger->processes_by_key, key);
        const char *id = row_text(uses->rows[i], "gpu");
        const struct row *gpu = id != NULL ? table_find(gpus, id) : NULL;
        if (process == NULL || gpu == NULL)
            continue;
        remember_row(&process->gpu, gpu, 1 + number_or_zero(uses->rows[i], "mem_used_bytes"));
        busy_pct = fmax(busy_pct, number_or_zero(gpu, "util_pct"));
    }
    room[ROOM_GPU_BUSY_S] = busy_pct / 100 * interval_s;
}

/* A kill is over at once, but stays on the screen for long enough to be read. */
static void follow_kills(struct ledger *ledger, double kills, double interval_s)
{
    const double news_s = 60;
    ledger->since_kill_s = kills > 0 ? 0 : ledger->since_kill_s + interval_s;
    ledger->recent_kills = ledger->since_kill_s < news_s ? ledger->recent_kills + kills : 0;
}

void surroundings_book(struct ledger *ledger, const struct scene *scene,
                       const struct booking *booking)
{
    const struct entity *job = model_first(scene->model, "job");
    const struct reading cpu_time = entity_rate(job, "cpu_time");
    double room[ROOM_COUNT] = {
        [ROOM_CAPACITY] = ledger->cpu_count * booking->interval_s,
        [ROOM_THROTTLED_S] = rise_of(job, "throttled_time") / 1e9,
        [ROOM_LIMIT_HITS] = rise_of(job, "memory_limit_hits"),
        [ROOM_REFAULTS] = rise_of(job, "refaults"),
        [ROOM_OOM_KILLS] = rise_of(job, "oom_kills"),
    };
    struct id_set cpus = {0};
    parse_id_list(ledger->cpus != NULL ? ledger->cpus : "", &cpus);
    ledger->why_no_cpus = add_cpus(room, ledger, scene->model, &cpus);
    room[ROOM_UNREAD_CAPACITY] = ledger->why_no_cpus != NULL ? room[ROOM_CAPACITY] : 0;
    if (ledger->why_no_cpus != NULL)
        room[ROOM_IDLE] = room[ROOM_STOLEN] = room[ROOM_USER] = room[ROOM_KERNEL] = 0;
    if (cpu_time.missing == NULL && !ledger->is_own)
        room[ROOM_UNSEEN_S] =
            cpu_time.value / 1e9 * booking->interval_s - ledger->work[SPAN_LATEST][WORK_RUN];
    follow_kills(ledger, room[ROOM_OOM_KILLS], booking->interval_s);
    add_networks(room, ledger, scene, booking->interval_s);
    add_gpus(room, ledger, scene, booking->interval_s);
    book(&ledger->room[0][0], room, ROOM_COUNT, booking);
    book_neighbours(ledger, scene->model, &cpus, booking);
}
