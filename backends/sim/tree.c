#include "backends/sim/tree.h"

#include <errno.h>
#include <string.h>

#include "base/arena.h"
#include "base/bounds.h"
#include "base/text.h"

enum {
    PATH_SIZE = 512,
    MAX_LINK_DEPTH = 8
};

enum walk_flags {
    WALK_FOLLOW_LAST = 1,
    WALK_CREATE = 2,
};

static struct arena memory;
static struct node *root;

void *sim_alloc(size_t size)
{
    return arena_alloc(&memory, size);
}

const char *sim_text(const char *format, ...)
{
    static char texts[8][512];
    static size_t next;
    char text[4096];
    va_list args;
    va_start(args, format);
    text_vformat(text, sizeof text, format, args);
    va_end(args);
    char *slot = texts[next++ % COUNT_OF(texts)];
    return text_copy(slot, sizeof texts[0], text) ? slot : arena_copy(&memory, text);
}

void sim_add_numbers(struct buffer *out, const char *pattern, const uint64_t *numbers)
{
    char *at = buffer_reserve(out, strlen(pattern) * sizeof "18446744073709551615");
    for (char letter; (letter = *pattern++) != '\0';) {
        if (letter == '#')
            at = text_put_number(at, *numbers++);
        else
            *at++ = letter;
    }
    buffer_resize(out, (size_t)(at - out->data));
}

static struct node *new_node(struct node *parent, const char *name, size_t length)
{
    struct node *node = sim_alloc(larger(sizeof *node, offsetof(struct node, name) + length + 1));
    node->parent = parent != NULL ? parent : node;
    node->name_length = (uint16_t)length;
    memcpy(node->name, name, length);
    if (parent != NULL) {
        node->next = parent->children;
        parent->children = node;
    }
    return node;
}

static struct node *child_named(struct node *directory, const char *name, size_t length)
{
    if (name[0] == '.' && (length == 1 || (length == 2 && name[1] == '.')))
        return length == 1 ? directory : directory->parent;
    struct node *child = directory->children;
    while (child != NULL &&
           (child->name_length != length || child->name[length - 1] != name[length - 1] ||
            memcmp(child->name, name, length) != 0))
        child = child->next;
    return child;
}

static struct node *walk(struct node *at, const char *path, unsigned flags, int depth)
{
    if (root == NULL)
        root = new_node(NULL, "", 0);
    if (at == NULL || path[0] == '/')
        at = root;
    while (*(path += strspn(path, "/")) != '\0') {
        if (at->kind != NODE_DIRECTORY) {
            errno = ENOTDIR;
            return NULL;
        }
        const size_t length = (size_t)(strchrnul(path, '/') - path);
        struct node *next = child_named(at, path, length);
        if (next == NULL && (flags & WALK_CREATE) != 0)
            next = new_node(at, path, length);
        path += length;
        if (next != NULL && next->kind == NODE_SYMLINK &&
            (*path != '\0' || (flags & WALK_FOLLOW_LAST) != 0))
            next = depth < MAX_LINK_DEPTH
                       ? walk(at, next->text, flags | WALK_FOLLOW_LAST, depth + 1)
                       : NULL;
        if (next == NULL) {
            errno = ENOENT;
            return NULL;
        }
        at = next;
    }
    return at;
}

const struct node *tree_find(const char *path, bool follow_last)
{
    errno = ENOENT;
    return path[0] == '/' ? walk(NULL, path, follow_last ? WALK_FOLLOW_LAST : 0, 0) : NULL;
}

PRINTF_LIKE(2, 0)
static struct node *make(enum node_kind kind, const char *format, va_list args)
{
    char path[PATH_SIZE];
    text_vformat(path, sizeof path, format, args);
    struct node *node =
        walk(NULL, path, WALK_CREATE | (kind == NODE_DIRECTORY ? WALK_FOLLOW_LAST : 0), 0);
    if (node == NULL || (kind == NODE_DIRECTORY && node->kind != kind))
        die("cannot make the simulated %s", path);
    node->kind = (uint8_t)kind;
    return node;
}

#define MAKE_NODE(name, kind, path)                                                                \
    va_list args;                                                                                  \
    va_start(args, path);                                                                          \
    struct node *const name = make(kind, path, args);                                              \
    va_end(args)

void sim_directory(const char *path, ...)
{
    MAKE_NODE(node, NODE_DIRECTORY, path);
    (void)node;
}

void sim_file(const char *text, const char *path, ...)
{
    MAKE_NODE(node, NODE_TEXT, path);
    node->text = arena_copy(&memory, text);
}

void sim_symlink(const char *target, const char *path, ...)
{
    MAKE_NODE(node, NODE_SYMLINK, path);
    node->text = arena_copy(&memory, target);
}

void sim_live_file(sim_show_fn *show, const void *context, uint64_t argument, const char *path, ...)
{
    MAKE_NODE(node, NODE_LIVE, path);
    struct live_file *live = sim_alloc(sizeof *live);
    *live = (struct live_file){.show = show, .context = context, .argument = argument};
    node->live = live;
}

void sim_device_file(const struct sim_device *device, void *context, const char *path, ...)
{
    MAKE_NODE(node, NODE_DEVICE, path);
    struct device_file *file = sim_alloc(sizeof *file);
    *file = (struct device_file){.device = device, .context = context};
    node->device = file;
}

void tree_free(void)
{
    arena_free(&memory);
    root = NULL;
}
