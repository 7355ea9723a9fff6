/* Open events: their groups, their times and what they read.
 *
 * Enabled time is real time. A context is scheduled only when a group next needs its share, which
 * keeps the cost of a call independent of how many descriptors are open. Task events do not
 * compete with CPU events for counters. */
#include "sim.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>

enum { MAX_DESCRIPTORS = 1 << 20, BUCKETS = 1 << 14 };

static struct event *events[MAX_DESCRIPTORS];
static struct context *contexts[BUCKETS];

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        abort();
    return memory;
}

struct event *event_of(int fd)
{
    return fd >= 0 && fd < MAX_DESCRIPTORS ? events[fd] : NULL;
}

static struct context *context_of(const struct event *event)
{
    unsigned hash = ((unsigned)event->pid * 257 + (unsigned)event->cpu) * 31 + event->pmu->type;
    struct context **bucket = &contexts[hash % BUCKETS], *context;
    for (context = *bucket; context; context = context->next_in_bucket)
        if (context->pmu == event->pmu && context->pid == event->pid && context->cpu == event->cpu)
            return context;
    context = allocate(sizeof *context);
    *context = (struct context){
        .pmu = event->pmu, .pid = event->pid, .cpu = event->cpu, .next_in_bucket = *bucket};
    TAILQ_INIT(&context->groups);
    return *bucket = context;
}

static void enter_context(struct event *leader, struct context *context)
{
    if (leader->context)
        TAILQ_REMOVE(&leader->context->groups, leader, group_link);
    TAILQ_INSERT_TAIL(&context->groups, leader, group_link);
    leader->context = context;
    context->gained_groups = true;
    context->waits_for_exec |= leader->waits_for_exec;
}

static void join(struct event *event, struct event *leader)
{
    event->leader = leader;
    if (event == leader) {
        TAILQ_INIT(&leader->members);
        leader->settled_ns = task_clock_ns(leader->pid);
    }
    /* A hardware member moves a software group to its own PMU. */
    if (event == leader ||
        (event->pmu->flags & (PMU_CORE | PMU_UNCORE) && leader->context->pmu != event->pmu))
        enter_context(leader, context_of(event));
    TAILQ_INSERT_TAIL(&leader->members, event, member_link);
    leader->member_count++;
    leader->context->gained_groups = true;
    leader->context->waits_for_exec |= event->waits_for_exec;
}

static void notice_exec(struct context *context)
{
    uint64_t exec_ns = context->waits_for_exec ? task_exec_ns(context->pid) : 0;
    struct event *leader, *member;
    if (!exec_ns)
        return;
    TAILQ_FOREACH (leader, &context->groups, group_link) {
        if (leader->waits_for_exec && !leader->on)
            leader->settled_ns = exec_ns;
        TAILQ_FOREACH (member, &leader->members, member_link) {
            member->on |= member->waits_for_exec;
            member->waits_for_exec = false;
        }
    }
    context->waits_for_exec = false;
    context->gained_groups = true;
}

static void reschedule(struct context *context)
{
    schedule_context(context);
    context->gained_groups = context->lost_groups = false;
}

/* Adds the time since the last call to the group's enabled members. */
static void settle(struct event *leader)
{
    struct context *context = leader->context;
    struct event *member;
    notice_exec(context);
    if (leader->on && context->gained_groups)
        reschedule(context);
    uint64_t now = task_clock_ns(leader->pid);
    uint64_t span = now > leader->settled_ns ? now - leader->settled_ns : 0;
    leader->settled_ns = now;
    if (!leader->on || leader->failed)
        return;
    int cpu = leader->pid == 0 ? machine_current_cpu() : 0;
    bool away = leader->pid == 0 &&
                (!CPU_ISSET(cpu, &context->pmu->cpus) || (leader->cpu >= 0 && leader->cpu != cpu));
    TAILQ_FOREACH (member, &leader->members, member_link) {
        if (!member->on)
            continue;
        member->enabled_ns += span;
        if (away)
            member->away_ns += (double)span;
        else
            member->waiting_ns += (double)span * (1 - leader->share);
    }
}

/* Enabled time on CPUs where the group can count. Core PMUs' parts add up to the nanosecond. */
static double present_ns(const struct event *event)
{
    const struct pmu *pmu = event->leader->context->pmu;
    double enabled = (double)event->enabled_ns;
    if (event->pid <= 0)
        return enabled - event->away_ns;
    double on_pmu = floor(enabled * pmu->share_to) - floor(enabled * pmu->share_from);
    return event->cpu < 0 ? on_pmu : floor(on_pmu / CPU_COUNT(&pmu->cpus));
}

static bool is_kernel_only(const struct event *event)
{
    return event->pmu->type == PERF_TYPE_SOFTWARE &&
           (event->code == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            event->code == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static struct reading reading_of(const struct event *event)
{
    const struct rule *rule = event->rule;
    double present = present_ns(event);
    if (rule && rule->reading_count && event->enabled_ns)
        return rule
            ->readings[event->reads < rule->reading_count ? event->reads : rule->reading_count - 1];
    if (present <= 0)
        return (struct reading){0, event->enabled_ns, 0};
    double share = 1 - event->waiting_ns / ((double)event->enabled_ns - event->away_ns);
    double running = round(present * share);
    double count = rule ? rule->total * share + rule->per_second * (running / 1e9) : 0;
    if (running == 0 || (event->attr.exclude_kernel && is_kernel_only(event)))
        count = 0;
    return (struct reading){(uint64_t)round(count) - event->reset_count, event->enabled_ns,
                            (uint64_t)running};
}

void event_install(const struct event *checked, int fd)
{
    struct event *event = allocate(sizeof *event);
    if (fd >= MAX_DESCRIPTORS)
        abort();
    *event = *checked;
    event->fd = fd;
    event->on = !event->attr.disabled;
    event->waits_for_exec = event->attr.enable_on_exec && event->pid > 0;
    if (event->leader && event->leader->on)
        settle(event->leader);
    join(event, event->leader ? event->leader : event);
    events[fd] = event;
}

void event_close(struct event *event)
{
    struct event *leader = event->leader, *sibling;
    leader->context->lost_groups = true;
    if (event == leader && leader->member_count > 1)
        settle(leader);
    TAILQ_REMOVE(&leader->members, event, member_link);
    leader->member_count--;
    if (event == leader) {
        TAILQ_REMOVE(&leader->context->groups, leader, group_link);
        /* Siblings become leaders, which a top-down metric cannot be. */
        while ((sibling = TAILQ_FIRST(&leader->members))) {
            TAILQ_REMOVE(&leader->members, sibling, member_link);
            sibling->failed =
                sibling->pmu->flags & PMU_TOPDOWN && (sibling->code & 0xf8ff) == 0x8000;
            join(sibling, sibling);
        }
    }
    events[event->fd] = NULL;
    free(event);
}

static void control(struct event *event, unsigned long request)
{
    struct context *context = event->leader->context;
    if (request == PERF_EVENT_IOC_RESET) {
        event->reset_count += reading_of(event).count;
    } else if (request == PERF_EVENT_IOC_ENABLE) {
        event->on = context->gained_groups = true;
        event->failed = false;
    } else {
        event->on = false;
        context->lost_groups = true;
    }
}

int event_ioctl(struct event *event, unsigned long request, void *argument)
{
    struct event *member;
    switch (request) {
    case PERF_EVENT_IOC_ENABLE:
    case PERF_EVENT_IOC_DISABLE:
    case PERF_EVENT_IOC_RESET:
        settle(event->leader);
        TAILQ_FOREACH (member, &event->leader->members, member_link)
            if (member == event || (uintptr_t)argument & PERF_IOC_FLAG_GROUP)
                control(member, request);
        return 0;
    case PERF_EVENT_IOC_ID:
        *(uint64_t *)argument = (uint64_t)event->fd;
        return 0;
    case PERF_EVENT_IOC_SET_FILTER:
        return event->pmu->type == PERF_TYPE_TRACEPOINT ? 0 : -EINVAL;
    default:
        return -ENOTTY;
    }
}

size_t event_read_size(uint64_t read_format, int members)
{
    size_t times = (size_t)__builtin_popcountll(
        read_format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    size_t each = read_format & PERF_FORMAT_ID ? 2 : 1;
    size_t words = read_format & PERF_FORMAT_GROUP ? 1 + each * (size_t)members : each;
    return (times + words) * sizeof(uint64_t);
}

static uint64_t *put_member(uint64_t *out, struct event *member, uint64_t format)
{
    if (format & PERF_FORMAT_GROUP)
        *out++ = reading_of(member).count;
    if (format & PERF_FORMAT_ID)
        *out++ = (uint64_t)member->fd;
    member->reads += member->enabled_ns > 0;
    return out;
}

ssize_t event_read(struct event *event, void *buffer, size_t size)
{
    struct event *leader = event->leader, *other;
    uint64_t format = event->attr.read_format, *out = buffer;
    settle(leader);
    if (leader->on && leader->context->lost_groups) {
        TAILQ_FOREACH (other, &leader->context->groups, group_link)
            settle(other);
        reschedule(leader->context);
    }
    if (event->failed)
        return 0;
    size_t needed = event_read_size(format, leader->member_count);
    if (size < needed)
        return -ENOSPC;

    bool grouped = format & PERF_FORMAT_GROUP;
    struct reading reading = reading_of(grouped ? leader : event);
    *out++ = grouped ? (uint64_t)leader->member_count : reading.count;
    if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        *out++ = reading.enabled_ns;
    if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        *out++ = reading.running_ns;
    TAILQ_FOREACH (other, &leader->members, member_link)
        if (grouped || other == event)
            out = put_member(out, other, format);
    return (ssize_t)needed;
}
